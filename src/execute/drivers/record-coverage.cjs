// Notes which functions ran, by V8's own coverage. Taking that resets it, so it is shared with the team's own tools.
'use strict';

const { createHash } = require('node:crypto');
const { existsSync, readdirSync, readFileSync, renameSync } = require('node:fs');
const { Session } = require('node:inspector');
const { join } = require('node:path');
const { fileURLToPath } = require('node:url');
const v8 = require('node:v8');
const { threadId } = require('node:worker_threads');

const journal = require('./record-journal.cjs');

/** @typedef {import('node:inspector').Profiler.ScriptCoverage} ScriptCoverage */

// Without counts, a function that two tests of one process share is reported once. Without blocks, nothing is optimized.
const MODE = { callCount: true, detailed: true };

const { current } = journal;
const { post } = Session.prototype;
/** Node.js itself collects coverage there, as for c8. */
const nativeFolder = process.env.NODE_V8_COVERAGE;
/** @type {Set<string>} */
const nativeFiles = new Set();
/**
 * The key of each script that the current part has started.
 * @type {Map<string, string>}
 */
const keys = new Map();
/** @type {Session | undefined} */
let session;
let context = '';
let isCounting = false;
/** Another session is counting, and will take the counts. */
let isLent = false;
let wasLent = Boolean(nativeFolder);
let endsWithNextTake = false;

/** @type {(method: string, params?: object) => any} */
function ask(method, params = {}) {
  if (!session) (session = new Session()).connect();
  let answer;
  // A session answers at once within its own thread.
  Reflect.apply(post, session, [method, params, (/** @type {unknown} */ _, /** @type {unknown} */ it) => (answer = it)]);
  return answer;
}

/** @returns {void} */
function count() {
  if (nativeFolder || isLent) return;
  const heap = v8.getHeapStatistics();
  // Counting keeps the modules of earlier tests alive, and starting anew is dear.
  const isCrowded = heap.used_heap_size > heap.heap_size_limit / 4;
  if (isCounting && !isCrowded) return;
  ask(isCounting ? 'Profiler.stopPreciseCoverage' : 'Profiler.enable');
  ask('Profiler.startPreciseCoverage', MODE);
  isCounting = true;
}

/**
 * What Node.js has written for this thread since the last time. The files stay for the team's tool.
 * @param {string} folder
 * @returns {ScriptCoverage[]}
 */
function takeNative(folder) {
  v8.takeCoverage();
  const own = new RegExp(`^coverage-${process.pid}-(\\d+)-${threadId}\\.json$`);
  return readdirSync(folder).flatMap((name) => {
    let time = Number(own.exec(name)?.[1]);
    if (!time || nativeFiles.has(name)) return [];
    // The file that is written on exit may get the same name.
    let kept;
    do kept = name.replace(/-\d+(?=-\d+\.)/, `-${--time}`);
    while (existsSync(join(folder, kept)));
    renameSync(join(folder, name), join(folder, kept));
    nativeFiles.add(kept);
    return JSON.parse(readFileSync(join(folder, kept), 'utf8')).result;
  });
}

/** @returns {void} */
function take() {
  const { part } = current;
  if (!part) return;
  // The files of the coverage are none of the test's.
  current.part = undefined;
  const scripts = nativeFolder ? takeNative(nativeFolder) : ask('Profiler.takePreciseCoverage').result;
  current.part = part;
  note(scripts);
}

/** @type {(scripts: ScriptCoverage[]) => void} */
function note(scripts) {
  const test = current.part?.test;
  if (!test) return;
  let isDebugging = false;
  for (const { scriptId, url, functions } of scripts) {
    const path = url.startsWith('file:') ? fileURLToPath(url) : url.replace(/\?.*/, '');
    const ranges = functions.map((it) => it.ranges[0]);
    if (!journal.isOfRepository(path) || ranges.every((it) => it.count === 0)) continue;
    const isStart = ranges[0].startOffset === 0 && ranges[0].count > 0 && functions[0].functionName === '';
    if (isStart) keys.set(scriptId, createHash('sha256').update(`${context} ${url} ${ranges[0].endOffset}`).digest('hex'));
    // All of a test's own file counts as executed, and so does a script that was loaded earlier, such as a transformer.
    const key = path === test ? undefined : keys.get(scriptId);
    if (!key) {
      journal.write({ used: { test, path, how: 'loaded' } });
      continue;
    }
    if (!journal.hasScript(key)) {
      isDebugging ||= Boolean(ask('Debugger.enable') && ask('Debugger.setSkipAllPauses', { skip: true }));
      journal.writeScript(key, path, ask('Debugger.getScriptSource', { scriptId })?.scriptSource ?? '');
    }
    journal.write({ ran: { test, key, ranges: ranges.map((it) => [it.startOffset, it.endOffset, it.count > 0]) } });
  }
  // A debugger slows the compiler down, but turning it off drops the counters of blocks.
  if (isDebugging && !wasLent) ask('Debugger.disable');
}

/** @returns {void} */
function close() {
  if (current.part) journal.write({ ended: { id: current.part.id } });
  current.part = undefined;
  endsWithNextTake = false;
}

journal.intercept(Session.prototype, 'post', (args, proceed) => {
  const [method] = args;
  if (method === 'Profiler.takePreciseCoverage' && typeof args.at(-1) === 'function') {
    const answer = args.pop();
    args.push((/** @type {unknown} */ error, /** @type {{ result: ScriptCoverage[] }} */ taken) => {
      if (!error) note(taken.result);
      if (!error && endsWithNextTake) close();
      answer(error, taken);
    });
  } else if (method === 'Profiler.startPreciseCoverage') {
    take();
    isLent = wasLent = true;
  } else if (isLent && (method === 'Profiler.stopPreciseCoverage' || method === 'Profiler.disable')) {
    take();
    if (endsWithNextTake) close();
    proceed();
    isLent = isCounting = false;
    return current.part && count();
  }
  return proceed();
});

/** @type {(part: import('./record-journal.cjs').Part, within: string, isTest: boolean) => void} */
exports.begin = (part, within, isTest) => {
  context = within;
  keys.clear();
  endsWithNextTake = false;
  journal.write({ began: { ...part, isTest } });
  count();
  ask('Profiler.enable');
  Object.assign(current, { part, since: Date.now() });
};

/** @returns {void} */
exports.endNow = () => {
  take();
  close();
};

/** @returns {void} */
exports.end = () => {
  if (isLent) endsWithNextTake = true;
  else exports.endNow();
};
