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
  /** @type {(this: Readable, event: string | symbol, ...args: any[]) => boolean} */
  const emit = Readable.prototype.emit;
  /** @type {typeof emit} */
  Readable.prototype.emit = function (event, ...args) {
    const { name, file, todo, details } = Object(event === 'test:fail' && args[0]);
    if (details && todo === undefined && details.error?.failureType !== 'subtestsFailed') {
      const own = file?.startsWith('file:') ? fileURLToPath(file) : (file ?? name);
      const message = details.error?.cause?.message ?? details.error?.message;
      // A helper may have declared the test.
      if (!started.has(own)) doubtAll();
      else fail(own, [{ name: path.resolve(name) === own ? '' : name, message }]);
    }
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
