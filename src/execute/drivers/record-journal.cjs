// Where each process and worker of `ripple record` notes what it sees, one line of JSON at a time.
'use strict';

// Taken before a test can replace them.
const { closeSync, existsSync, openSync, readFileSync, writeSync } = require('node:fs');
const { join, sep } = require('node:path');
const { threadId } = require('node:worker_threads');

const { stringify } = JSON;
const { bigint } = process.hrtime;

/**
 * What one process or worker does for one test.
 * @typedef {object} Part
 * @property {string} test The test file, as an absolute path.
 * @property {string} id
 */

const root = readFileSync(join(__dirname, 'root'), 'utf8') + sep;
const self = `${process.pid}-${threadId}-${bigint()}`;
let ids = 0;
/** @type {number | undefined} */
let file;

/** @type {{ part?: Part, since: number }} */
exports.current = { since: 0 };

/** @type {() => string} */
exports.newId = () => `${self}-${ids++}`;

/** @type {() => number} */
exports.now = () => Number(bigint()) / 1e6;

/** @type {(path: string) => boolean} */
exports.isOfRepository = (path) =>
  (path + sep).startsWith(root) && !/[\\/](node_modules|\.git)([\\/]|$)/.test(path.slice(root.length - 1));

/** @type {(event: object) => void} */
exports.write = (event) => {
  file ??= openSync(join(__dirname, `${self}.jsonl`), 'a');
  writeSync(file, `${stringify(event)}\n`);
};

/** @type {(key: string) => boolean} */
exports.hasScript = (key) => existsSync(join(__dirname, `${key}.known`));

/**
 * Other processes need not note it again.
 * @type {(key: string, path: string, text: string) => void}
 */
exports.writeScript = (key, path, text) => {
  exports.write({ script: { key, path, text: text.replace(/\p{Surrogate}/gu, '\ufffd') } });
  closeSync(openSync(join(__dirname, `${key}.known`), 'w'));
};

/**
 * Puts `around` in the way of a method, which keeps its name and its other properties.
 * @param {object} owner
 * @param {string} name
 * @param {(args: any[], proceed: () => any, self: any) => unknown} around It may alter `args`.
 * @returns {void}
 */
exports.intercept = (owner, name, around) => {
  const original = Reflect.get(owner, name);
  if (typeof original !== 'function') return;
  /** @type {ProxyHandler<Function>} */
  const handler = { apply: (_, self, args) => around(args, () => Reflect.apply(original, self, args), self) };
  Reflect.set(owner, name, new Proxy(original, handler));
};
