// Notes the files of the repository that a test reads, lists or looks for.
'use strict';

const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { resolve } = require('node:path');
const { fileURLToPath } = require('node:url');

const journal = require('./record-journal.cjs');

const { statSync } = fs;

const USES = {
  read: ['readFile', 'createReadStream', 'open', 'openAsBlob', 'copyFile', 'cp'],
  listed: ['readdir', 'opendir'],
  sought: ['access', 'exists', 'lstat', 'stat'],
};

/** What these read is loaded, or is the runner's own business. */
const LOADERS =
  /^node:internal\/modules|\/node_modules\/(@jest|@vitest|@swc-node|@babel\/register|jest-\w+|vitest|vite-node|vite\/dist\/node\/module-runner\.js|mocha|tsx|ts-node|ts-jest|babel-jest|pirates|(@cspotcode\/)?source-map-support)(\/|$)/;
/** These work for a loader as well as for a test, so their caller decides. */
const HELPERS =
  /\/node_modules\/(@babel|@swc|@istanbuljs|babel-plugin-[\w-]+|browserslist|find-up|gensync|get-tsconfig|graceful-fs|locate-path|path-exists|resolve|stack-utils|test-exclude|typescript)\//;

/** @type {Set<string>} */
const noted = new Set();

/** @returns {string[]} The files of the callers, nearest first. */
function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName() ?? '');
  Error.stackTraceLimit = Infinity;
  const { stack } = new Error();
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(stack) ? stack.map((file) => file.replaceAll('\\', '/')) : [];
}

/** @returns {boolean} */
function isByLoader() {
  const own = __dirname.replaceAll('\\', '/');
  /** @type {(file: string) => boolean} */
  const decides = (file) =>
    LOADERS.test(file) || !(file === '' || file.startsWith('node:') || file.includes(own) || HELPERS.test(file));
  return LOADERS.test(callers().find(decides) ?? '');
}

/** @type {(path: string) => boolean} */
function isOlderThanTest(path) {
  try {
    return statSync(path).ctimeMs < journal.current.since;
  } catch {
    return false;
  }
}

/** @type {(how: string, name: string, args: any[]) => void} */
function note(how, name, [given, options]) {
  const { part } = journal.current;
  if (!part || !given || typeof given === 'number') return;
  if (name === 'open' && /^[wa]/.test(String(options))) return;
  const text = String(given);
  const path = text.startsWith('file:///') ? fileURLToPath(text) : resolve(text);
  // To read a folder is to read all that is in it.
  const use = how === 'listed' && options?.recursive ? 'read' : how;
  const key = `${part.id} ${use} ${path}`;
  if (!journal.isOfRepository(path) || noted.has(key)) return;
  if (!isByLoader()) {
    noted.add(key);
    journal.write({ used: { test: part.test, path, how: use, isOld: use === 'read' && isOlderThanTest(path) } });
  } else if (use === 'read' && path.endsWith('.json')) {
    journal.write({ used: { test: part.test, path, how: 'loaded' } });
  }
}

for (const [how, names] of Object.entries(USES)) {
  for (const name of names) {
    /** @type {(args: any[], proceed: () => unknown) => unknown} */
    const noting = (args, proceed) => (note(how, name, args), proceed());
    journal.intercept(fs, name, noting);
    journal.intercept(fs, `${name}Sync`, noting);
    journal.intercept(fs.promises, name, noting);
  }
}
syncBuiltinESMExports();
