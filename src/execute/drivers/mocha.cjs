// Required by Mocha, and by each of its workers: swaps the collected files for the job's, and confirms them.
'use strict';

const path = require('node:path');

const { confirm, doubtAll, fail, pass, readJob, recorder } = require('./job.cjs');

/** @typedef {import('mocha') & { isWorker?: boolean, options: { file?: string[], sort?: boolean, grep?: RegExp } }} Instance */

const job = readJob();
const files = process.env.RIPPLE_TEST_FILE ? [process.env.RIPPLE_TEST_FILE] : job.files;
const loaded = require(job.folder);
/** @type {typeof import('mocha')} */
const { prototype } = loaded.default ?? loaded;
const { loadFilesAsync, run } = prototype;

/** @type {WeakSet<Instance>} */
const loadedHere = new WeakSet();
let isSwapped = false;

/**
 * Only the first instance is the command line's: a test may make others.
 * @param {Instance} mocha
 * @returns {void}
 */
function swapFiles(mocha) {
  if (isSwapped || mocha.isWorker) return;
  isSwapped = true;
  const first = (mocha.options.file ?? []).map((file) => path.resolve(file));
  mocha.files = [...new Set([...first, ...(mocha.options.sort ? files.sort() : files)])];
  if (mocha.options.grep) files.forEach((file) => recorder?.doubt(file, 'filtered'));
}

/**
 * @param {import('mocha').Suite} root
 * @param {string[]} own The files that it was made of.
 * @returns {void}
 */
function conclude(root, own) {
  if (Reflect.get(root, 'hasOnly')?.call(root)) doubtAll();
  const unfinished = new Set();
  root.eachTest((test) => {
    if (test.state !== 'passed' && !test.isPending()) unfinished.add(test.file);
  });
  own.filter((file) => !unfinished.has(file)).forEach(pass);
}

/** @type {(this: Instance) => Promise<void>} */
prototype.loadFilesAsync = function (...args) {
  swapFiles(this);
  loadedHere.add(this);
  return loadFilesAsync.apply(this, args);
};

/** @type {(this: Instance, done?: (failures: number) => void) => import('mocha').Runner} */
prototype.run = function (done) {
  swapFiles(this);
  // A parallel run loads nothing here, and its workers confirm their own files.
  if (!loadedHere.has(this)) return run.call(this, done);
  const own = this.files.map((file) => path.resolve(file));
  // Mocha blames such an error on whichever test is running, though an earlier file may have left it behind.
  process.on('uncaughtExceptionMonitor', doubtAll);
  const runner = run.call(this, (failures) => {
    confirm(own);
    conclude(this.suite, own);
    done?.(failures);
  });
  return runner.on('fail', (test, error) => {
    const file = test.file ?? test.parent?.file;
    if (error?.uncaught) doubtAll();
    if (!file || !own.includes(path.resolve(file))) doubtAll();
    else fail(file, [{ name: test.titlePath().join(' > '), message: error?.message ?? error }]);
  });
};
