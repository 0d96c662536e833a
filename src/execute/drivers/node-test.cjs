// Preloaded by `node --test` and by the process that it starts for each file, which it confirms.
'use strict';

const { subscribe } = require('node:diagnostics_channel');
const path = require('node:path');
const { Readable } = require('node:stream');
const { fileURLToPath } = require('node:url');

const { confirm, doubtAll, fail, pass } = require('./job.cjs');

/** @typedef {(url: string, context: object, next: (url: string, context: object) => unknown) => unknown} LoadHook */

/**
 * Listens in the runner's own process, since one more reporter would replace the default.
 * @returns {void}
 */
function reportVerdicts() {
  /** @type {Set<string>} */
  const started = new Set();
  subscribe('child_process', (message) => {
    /** @type {import('node:child_process').ChildProcess} */
    const child = Object(message).process;
    const fileOf = () => path.resolve(child.spawnargs.at(-1) ?? '');
    child.once('spawn', () => started.add(fileOf()));
    child.once('exit', (status) => (status === 0 ? pass(fileOf()) : fail(fileOf(), [])));
  });
  /** @type {(file: string | undefined) => string} */
  const onDisk = (file = '') => (file.startsWith('file:') ? fileURLToPath(file) : path.resolve(file));
  /** @type {{ name: string, file?: string }[]} The suites around the test that is being reported. */
  const around = [];
  /** @type {Map<string, string>} */
  const printed = new Map();

  /** @type {(event: string | symbol, data: any) => void} */
  function note(event, data) {
    if (event === 'test:start') around.splice(data.nesting, Infinity, data);
    if (event === 'test:stderr') printed.set(onDisk(data.file), `${printed.get(onDisk(data.file)) ?? ''}\n${data.message}`.slice(-4000));
    if (event !== 'test:fail' || data.todo !== undefined || data.details?.error?.failureType === 'subtestsFailed') return;
    const [chain, { error }] = [[...around.slice(0, data.nesting), data], data.details ?? {}];
    // A helper may have declared the test, and all the suites around it.
    const own = chain.map((it) => onDisk(it.file ?? it.name)).find((file) => started.has(file));
    if (!own) return doubtAll();
    const names = chain.map((it) => it.name).filter((name) => path.resolve(name) !== own);
    const thrown = names.length === 0 ? /^\w*Error\b[^]*/m.exec(printed.get(own) ?? '')?.[0] : undefined;
    fail(own, [{ name: names.join(' > '), message: thrown ?? error?.cause?.message ?? error?.message }]);
  }

  /** @type {(this: Readable, event: string | symbol, ...args: any[]) => boolean} */
  const emit = Readable.prototype.emit;
  /** @type {typeof emit} */
  Readable.prototype.emit = function (event, ...args) {
    note(event, args[0]);
    return emit.call(this, event, ...args);
  };
}

if (process.env.NODE_TEST_CONTEXT) {
  confirm(process.argv.slice(1, 2));
} else if (/test-isolation[= ]none/.test(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`)) {
  // All the files are loaded into this process.
  /** @type {((hooks: { load: LoadHook }) => void) | undefined} */
  const registerHooks = Reflect.get(require('node:module'), 'registerHooks');
  registerHooks?.({
    load(url, context, next) {
      if (url.startsWith('file:')) confirm([fileURLToPath(url)]);
      return next(url, context);
    },
  });
} else if (process.execArgv.includes('--test')) {
  reportVerdicts();
}
