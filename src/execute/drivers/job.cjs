// What ripple and a driver share: the job to run, and the list of the files that ran.
'use strict';

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

/**
 * @typedef {object} Job
 * @property {string} folder The runner's package.
 * @property {string} bin Its command-line script.
 * @property {string[]} args
 * @property {string[]} files Absolute, in the order to run them.
 * @property {boolean} [isWhole] They are all the tests, so they must meet the thresholds of coverage.
 * @property {string} [setup] For Vitest: the recorder's setup file.
 * @property {string | null} [project] For a type check: the runner's name for the project.
 * @property {string} [root] For a type check: the project's top folder.
 * @property {string[]} [preloads] For a type check: the scripts that set the compiler up.
 */

/** @returns {Job} */
exports.readJob = () => JSON.parse(fs.readFileSync(path.join(__dirname, 'job.json'), 'utf8'));

/**
 * It is there under `ripple record`.
 * @type {import('./record.cjs').Recorder | undefined}
 */
exports.recorder = Reflect.get(process, Symbol.for('ripple.recorder'));

// Taken before a test can replace it.
const { appendFileSync } = fs;

/**
 * Tells ripple that the runner ran these files. Safe from several processes.
 * @param {string[]} files
 * @returns {void}
 */
exports.confirm = (files) => {
  appendFileSync(path.join(__dirname, 'ran.jsonl'), files.map((file) => `${JSON.stringify(file)}\n`).join(''));
};

/**
 * Sorts a runner's own items into the order of `files`.
 * @template Item
 * @param {string[]} files
 * @param {Item[]} items
 * @param {(item: Item) => string} fileOf
 * @returns {Item[]}
 */
exports.inOrderOf = (files, items, fileOf) => {
  const ranks = new Map(files.map((file, rank) => [file, rank]));
  /** @type {(item: Item) => number} */
  const rankOf = (item) => ranks.get(path.resolve(fileOf(item))) ?? files.length;
  return [...items].sort((a, b) => rankOf(a) - rankOf(b));
};

/**
 * What Jest prints of its settings. If it cannot read them, this process ends as Jest did.
 * @param {Job} job
 * @returns {string}
 */
exports.showJestConfig = (job) => {
  const args = [...process.execArgv, job.bin, ...job.args, '--showConfig'];
  const shown = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity });
  if (shown.status === 0) return shown.stdout;
  fs.writeSync(process.stderr.fd, shown.stdout + shown.stderr);
  return process.exit(shown.status ?? 1);
};

/**
 * Runs a command-line script in this process, where no limit applies to its arguments.
 * @param {string} bin
 * @param {string[]} args
 * @returns {void}
 */
exports.runInProcess = (bin, args) => {
  process.argv = [process.execPath, bin, ...args];
  require('node:module').runMain(bin);
};
