// Preloaded into every Node.js process and worker of `ripple record`. It watches those that run a test, or work for one.
'use strict';

const Module = require('node:module');
const { isMainThread } = require('node:worker_threads');

const children = require('./record-children.cjs');
const coverage = require('./record-coverage.cjs');
const journal = require('./record-journal.cjs');
require('./record-files.cjs');

const TEST_FILTER = /--test-(name-pattern|skip-pattern|only)/;

const inherited = children.inheritedPart();
let tests = 0;

/**
 * What the adapters of the runners tell. A runner that a test has started is just a child, and tells nothing.
 * @typedef {typeof recorder} Recorder
 */
const recorder = {
  /**
   * @param {string} test
   * @param {string} context Two scripts of one name and length are the same within it.
   * @returns {boolean} Whether this is the first test of its process or worker.
   */
  begin(test, context) {
    if (!inherited) coverage.begin({ test, id: journal.newId() }, context, true);
    return ++tests === 1;
  },

  /** @returns {void} */
  end() {
    if (!inherited) coverage.end();
  },

  /** @type {(test: string, passed: boolean, milliseconds: number) => void} */
  conclude(test, passed, milliseconds) {
    if (!inherited) journal.write({ concluded: { test, passed, milliseconds: Math.max(0, Math.round(milliseconds) || 0) } });
  },

  /** @type {(test: string, flaw: 'filtered' | 'shared') => void} */
  doubt(test, flaw) {
    if (!inherited) journal.write({ flawed: { test, flaw } });
  },

  now: journal.now,
};
Object.defineProperty(process, Symbol.for('ripple.recorder'), { value: recorder, configurable: true });

/**
 * Calls `last` once, after the listeners of `exit`, which may run tested code and set the status.
 * @param {(status: number) => void} last
 * @returns {void}
 */
function atExit(last) {
  let isOver = false;
  /** @type {(status: unknown) => void} */
  const finish = (status) => {
    if (isOver) return;
    isOver = true;
    last(Number(status ?? 0));
  };
  journal.intercept(process, 'emit', ([event, status], proceed) => {
    const result = proceed();
    if (event === 'exit') finish(process.exitCode ?? status);
    return result;
  });
  journal.intercept(process, 'reallyExit', ([status], proceed) => (finish(status), proceed()));
}

/**
 * Jest makes one runtime for each test file, before its setup files, and tears it down after the last hook.
 * @returns {void}
 */
function watchJest() {
  /** @type {WeakMap<object, object>} */
  const replaced = new WeakMap();
  journal.intercept(Module, '_load', ([request], proceed) => {
    const loaded = proceed();
    if (request !== 'jest-runtime' || typeof loaded.default !== 'function') return loaded;
    class Runtime extends loaded.default {
      /** @param {any[]} args */
      constructor(...args) {
        super(...args);
        const test = args.find((arg) => typeof arg === 'string');
        if (test) recorder.begin(test, `jest ${args[0].id ?? args[0].name}`);
      }

      /** @returns {void} */
      teardown() {
        recorder.end();
        super.teardown();
      }
    }
    if (!replaced.has(loaded)) replaced.set(loaded, { ...loaded, __esModule: true, default: Runtime });
    return replaced.get(loaded);
  });
}

const options = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`;
const ownTest = isMainThread && (process.env.RIPPLE_TEST_FILE ?? (process.env.NODE_TEST_CONTEXT && process.argv[1]));
if (inherited) {
  coverage.begin(inherited, `${process.cwd()} ${options}`, false);
  children.beforeTermination(inherited, coverage.endNow);
  atExit(coverage.endNow);
} else if (ownTest) {
  recorder.begin(ownTest, `${process.cwd()} ${options}`);
  if (TEST_FILTER.test(options)) recorder.doubt(ownTest, 'filtered');
  atExit((status) => {
    recorder.conclude(ownTest, status === 0, process.uptime() * 1000);
    coverage.endNow();
  });
} else {
  watchJest();
}
