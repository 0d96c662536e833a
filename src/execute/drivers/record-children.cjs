// Follows a test into the processes and workers that it starts. One that never reports back was not followed.
'use strict';

const processes = require('node:child_process');
const { syncBuiltinESMExports } = require('node:module');
const { basename, join } = require('node:path');
const threads = require('node:worker_threads');

const journal = require('./record-journal.cjs');

/** @typedef {import('./record-journal.cjs').Part} Part */
/** @typedef {Record<string, string | undefined>} Environment */

const PART = 'RIPPLE_PART';
const PRELOAD = `--require ${JSON.stringify(join(__dirname, 'record.cjs'))}`;
const SHELL = /^((ba|da|z)?sh|cmd\.exe)$/;
/** A line that may start more than one program, or read a file itself. */
const COMPOUND = /[;&|<`\n*?]|\$\(/;
/** Loaders such as tsx compile through it. A test that uses it itself is known by its imports. */
const ESBUILD = /[\\/]node_modules[\\/]@?esbuild[\\/]/;
const MILLISECONDS_TO_REPORT = 1000;

const { setTimeout } = globalThis;

/** @returns {Part | undefined} The part of a child that is about to start, if that is for a test. */
function expectChild() {
  const test = journal.current.part?.test;
  const part = test ? { test, id: journal.newId() } : undefined;
  if (part) journal.write({ expected: part });
  return part;
}

/** @type {(environment: Environment) => Environment} */
function preloading(environment) {
  const options = environment.NODE_OPTIONS ?? '';
  return { ...environment, NODE_OPTIONS: options.includes(__dirname) ? options : `${PRELOAD} ${options}`.trim() };
}

/**
 * @param {Environment} environment
 * @param {string} line The program and its arguments.
 * @param {boolean} isForShell
 * @returns {Environment}
 */
function forChild(environment, line, isForShell) {
  const part = ESBUILD.test(line) && line.includes('--service') ? undefined : expectChild();
  if (!part) return environment;
  // Such a process may not read the recorder.
  if (/--(experimental-)?permission/.test(line)) {
    return { ...environment, NODE_OPTIONS: environment.NODE_OPTIONS?.replace(PRELOAD, '') };
  }
  const isPlain = !isForShell || !COMPOUND.test(line);
  const isNode = isForShell && isPlain && /^["']?(\S*[\\/])?node(\.exe)?["']? /.test(line);
  // Node.js further down is recorded too, but does not speak for the programs in between.
  const parent = isNode ? 'any' : isPlain && process.pid;
  return { ...preloading(environment), [PART]: JSON.stringify({ ...part, parent }) };
}

/** @type {(words: string[]) => [string, boolean]} */
const lineOf = (words) => (SHELL.test(basename(words[0])) ? [words.at(-1) ?? '', true] : [words.join(' '), false]);

journal.intercept(processes.ChildProcess.prototype, 'spawn', ([options], proceed) => {
  if (!journal.current.part || !options?.envPairs) return proceed();
  const pairs = options.envPairs.map((/** @type {string} */ pair) => pair.split(/=(.*)/s, 2));
  const given = forChild(Object.fromEntries(pairs), ...lineOf([options.file, ...options.args.slice(1)]));
  options.envPairs = Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  return proceed();
});

for (const name of ['spawnSync', 'execFileSync', 'execSync']) {
  journal.intercept(processes, name, (args, proceed) => {
    if (!journal.current.part || typeof args[0] !== 'string') return proceed();
    const at = Array.isArray(args[1]) || (name !== 'execSync' && args.length > 2) ? 2 : 1;
    const words = [args[0], ...(Array.isArray(args[1]) ? args[1].map(String) : [])];
    const [line, isForShell] = name === 'execSync' || args[at]?.shell ? [words.join(' '), true] : lineOf(words);
    args[at] = { ...args[at], env: forChild(args[at]?.env ?? process.env, line, isForShell) };
    return proceed();
  });
}

/** @type {WeakMap<threads.Worker, Part>} */
const workers = new WeakMap();

const Worker = new Proxy(threads.Worker, {
  construct(target, [script, options = {}], kind) {
    const part = ESBUILD.test(String(script)) ? undefined : expectChild();
    const hasOwn = part && typeof options.env === 'object';
    threads.setEnvironmentData(PART, part ?? false);
    const worker = Reflect.construct(target, [script, hasOwn ? { ...options, env: preloading(options.env) } : options], kind);
    threads.setEnvironmentData(PART, false);
    if (part) workers.set(worker, part);
    return worker;
  },
});
Object.assign(threads, { Worker });

// A worker that is terminated runs no listener of `exit`, so it is asked to report first.
journal.intercept(threads.Worker.prototype, 'terminate', (_, proceed, worker) => {
  const part = workers.get(worker);
  if (!part || worker.threadId < 0) return proceed();
  workers.delete(worker);
  const channel = new threads.BroadcastChannel(part.id);
  const reported = new Promise((resolve) => {
    channel.onmessage = resolve;
    worker.once('exit', resolve);
    setTimeout(resolve, MILLISECONDS_TO_REPORT).unref();
  });
  channel.postMessage('report');
  return reported.then(() => (channel.close(), proceed()));
});
syncBuiltinESMExports();

/** @type {(part: Part, report: () => void) => void} */
exports.beforeTermination = (part, report) => {
  if (threads.isMainThread) return;
  const channel = new threads.BroadcastChannel(part.id);
  channel.onmessage = () => (report(), channel.postMessage('reported'));
  channel.unref();
};

/** @returns {Part | undefined} The part that this process or worker was started for. */
exports.inheritedPart = () => {
  if (!threads.isMainThread) {
    const part = threads.getEnvironmentData(PART);
    threads.setEnvironmentData(PART, false);
    return /** @type {Part | false} */ (part) || undefined;
  }
  const given = process.env[PART];
  if (!given) return undefined;
  delete process.env[PART];
  const { test, id, parent } = JSON.parse(given);
  return { test, id: parent === 'any' || parent === process.ppid ? id : journal.newId() };
};
