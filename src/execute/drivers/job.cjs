// What ripple and a driver share: the job to run, and the list of the files that ran.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

/**
 * @typedef {object} Job
 * @property {string} folder The runner's package.
 * @property {string} bin Its command-line script.
 * @property {string[]} args
 * @property {string[]} files Absolute, in the order to run them.
 */

/** @returns {Job} */
exports.readJob = () => JSON.parse(fs.readFileSync(path.join(__dirname, 'job.json'), 'utf8'));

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
 * Runs a command-line script in this process, where no limit applies to its arguments.
 * @param {string} bin
 * @param {string[]} args
 * @returns {void}
 */
exports.runInProcess = (bin, args) => {
  process.argv = [process.execPath, bin, ...args];
  require('node:module').runMain(bin);
};
