// What ripple and a driver share: the job to run, and what became of each file.
'use strict';

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { stripVTControlCharacters } = require('node:util');

/**
 * @typedef {object} Job
 * @property {string} folder The runner's package.
 * @property {string} bin Its command-line script.
 * @property {string[]} args
 * @property {string[]} files Absolute, in the order to run them.
 * @property {boolean} [isWhole] They are all the tests, so they must meet the thresholds of coverage.
 * @property {boolean} [mayStay] The driver may answer on stdin, a socket, and wait there for the folder of another job.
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

const MOST_CHARACTERS_OF_MESSAGE = 4000;

/**
 * Safe from several processes.
 * @param {unknown[]} receipts
 * @returns {void}
 */
function write(receipts) {
  appendFileSync(path.join(__dirname, 'receipts.jsonl'), receipts.map((it) => `${JSON.stringify(it)}\n`).join(''));
}

/**
 * Tells ripple that the runner ran these files.
 * @param {string[]} files
 * @returns {void}
 */
exports.confirm = (files) => write(files.map((file) => ({ ran: file })));

/** @type {(file: string) => void} */
exports.pass = (file) => write([{ passed: file }]);

/** @type {(text: unknown) => string} */
const plain = (text) =>
  Buffer.from(stripVTControlCharacters(String(text ?? '')).trim().slice(0, MOST_CHARACTERS_OF_MESSAGE)).toString();

/**
 * @param {string} file
 * @param {{ name: unknown, message: unknown }[]} tests Those that failed, as far as they are known.
 * @returns {void}
 */
exports.fail = (file, tests) =>
  write([{ failed: [file, tests.map(({ name, message }) => ({ name: plain(name), message: plain(message) }))] }]);

/**
 * No file of this run counts as passed: an error belongs to none of them, or one has kept others from running.
 * @returns {void}
 */
exports.doubtAll = () => write(['inconclusive']);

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
