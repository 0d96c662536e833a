#!/usr/bin/env node
// Records which test files execute which functions of a repository: the truth that score.py holds ripple against.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { gzipSync } from 'node:zlib';

const USAGE = `usage:
  record.mjs instrument CHECKOUT OUT MODULES_REGEX TESTS_REGEX
      Rewrites a scratch checkout in place, with the \`typescript\` that it has installed or that NODE_PATH names.
      Then run its tests, one isolated context for each file, with OUT/recorder.cjs loaded first, and call
      \`globalThis.__truthSave(testPath)\` after each file's last test.
  record.mjs pack OUT NAME FILE.json.gz [SAMPLE [HALF]]
      Keeps SAMPLE (1000) of the executed functions. HALF, 0 or 1, gives two disjoint samples.`;

/**
 * @import * as TS from 'typescript'
 * @typedef {{ file: string, name: string, offset: number }} Site the offset is in bytes, just inside the body
 * @typedef {{ commit: string, files: string[], functions: Site[] }} Index
 * @typedef {{ test: string, depth: number, run: number[], load: number[], files: number[] }} Hits of one test file
 */

/**
 * It holds on to the built-ins that it needs, since tests may replace them.
 * @param {string} out
 * @param {string} root
 */
const recorder = (out, root) => `{
const fs = process.getBuiltinModule('node:fs'), path = process.getBuiltinModule('node:path');
const write = fs.writeFileSync, stringify = JSON.stringify, run = [], load = [], files = [];
let depth = 0;
globalThis.__truthHit = (id) => { (depth ? load : run)[id] = 1; };
globalThis.__truthEnter = (id) => { files[id] = 1; depth++; };
globalThis.__truthExit = () => { depth--; };
globalThis.__truthSave = (file) => {
  const test = path.relative(${JSON.stringify(root)}, path.resolve(${JSON.stringify(root)}, file));
  const ids = (hits) => Object.keys(hits).map(Number);
  const name = process.getBuiltinModule('node:crypto').randomUUID() + '.json';
  const hits = { test, depth, run: ids(run), load: ids(load), files: ids(files) };
  write(path.join(${JSON.stringify(out)}, 'hits', name), stringify(hits));
};
}
`;

/**
 * A module's text with calls to the recorder, or nothing if it is empty or does not parse. Adds to `index`.
 * @param {typeof TS} ts
 * @param {string} file
 * @param {string} text
 * @param {Index} index
 * @returns {string | undefined}
 */
function instrumented(ts, file, text, index) {
  /** @type {TS.SourceFile & { parseDiagnostics?: unknown[] }} */
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  /** @param {TS.Statement} statement */
  const isDirective = (statement) => ts.isExpressionStatement(statement) && ts.isStringLiteral(statement.expression);
  const first = source.statements.find((statement) => !isDirective(statement));
  if (!first || source.parseDiagnostics?.length) return undefined;

  /** @type {[at: number, code: string][]} */
  const edits = [[first.getStart(), `;globalThis.__truthEnter?.(${index.files.push(file) - 1});`]];
  /** @type {(node: TS.Node) => string | undefined} */
  const nameOf = (node) => {
    if (ts.isConstructorDeclaration(node)) return 'constructor';
    const isProperty = ts.isPropertyAssignment(node) || ts.isPropertyDeclaration(node);
    const isNamed = isProperty || ts.isFunctionLike(node) || ts.isClassLike(node) || ts.isVariableDeclaration(node);
    return isNamed && node.name && 'text' in node.name ? node.name.text : undefined;
  };
  /** @type {(node: TS.Node, outer: string[]) => void} */
  const visit = (node, outer) => {
    const name = nameOf(node);
    const names = name ? [...outer, name] : outer;
    const body = ts.isFunctionLike(node) && 'body' in node ? node.body : undefined;
    if (body && ts.isBlock(body) && !body.statements.some(isDirective)) {
      const at = body.getStart() + 1;
      const site = { file, name: names.join('.') || '(anonymous)', offset: Buffer.byteLength(text.slice(0, at)) };
      edits.push([at, `globalThis.__truthHit?.(${index.functions.push(site) - 1});`]);
    }
    ts.forEachChild(node, (child) => visit(child, names));
  };
  visit(source, []);
  edits.push([text.length, '\n;globalThis.__truthExit?.();\n']);
  edits.sort(([a], [b]) => a - b);
  return edits.map(([at, code], nth) => text.slice(edits[nth - 1]?.[0] ?? 0, at) + code).join('');
}

/**
 * @param {string} root
 * @param {string} out
 * @param {RegExp} modules
 * @param {RegExp} tests
 */
function instrument(root, out, modules, tests) {
  /** @type {typeof TS} */
  const ts = createRequire(path.join(root, 'package.json'))('typescript');
  /** @param {string[]} args */
  const git = (...args) => execFileSync('git', args, { cwd: root, maxBuffer: 1 << 28 }).toString();
  if (git('status', '--porcelain', '--untracked-files=no')) throw new Error(`${root} has edits that would be lost`);
  /** @type {Index} */
  const index = { commit: git('rev-parse', 'HEAD').trim(), files: [], functions: [] };
  for (const file of git('ls-files', '-z').split('\0').filter(Boolean)) {
    if (!modules.test(file) || tests.test(file) || /\.d\.[cm]?ts$/.test(file)) continue;
    const text = instrumented(ts, file, git('cat-file', 'blob', `HEAD:${file}`), index);
    if (text) fs.writeFileSync(path.join(root, file), text);
  }
  fs.mkdirSync(path.join(out, 'hits'), { recursive: true });
  fs.writeFileSync(path.join(out, 'index.json'), JSON.stringify(index));
  fs.writeFileSync(path.join(out, 'recorder.cjs'), recorder(out, root));
  console.log(`${index.files.length} modules, ${index.functions.length} functions`);
}

/**
 * @param {string} out
 * @param {string} repository
 * @param {string} target
 * @param {number} sample
 * @param {string | undefined} half
 */
function pack(out, repository, target, sample, half) {
  /** @param {string[]} segments */
  const read = (...segments) => JSON.parse(fs.readFileSync(path.join(out, ...segments), 'utf8'));
  /** @type {Index} */
  const index = read('index.json');
  /** @type {Hits[]} */
  const records = fs.readdirSync(path.join(out, 'hits')).map((name) => read('hits', name));
  // After a module has thrown, loading can no longer be told from running.
  const whole = records.filter((record) => record.depth === 0);
  if (whole.length === 0) throw new Error('no test file was recorded: is __truthSave called?');
  const tests = [...new Set(whole.map((record) => record.test))].sort();
  /** @type {(key: 'run' | 'load' | 'files') => (id: number) => number[]} */
  const testsBy = (key) => {
    /** @type {Map<number, Set<number>>} */
    const byId = new Map();
    for (const record of whole) {
      const test = tests.indexOf(record.test);
      for (const id of record[key]) byId.set(id, (byId.get(id) ?? new Set()).add(test));
    }
    return (id) => [...(byId.get(id) ?? [])].sort((a, b) => a - b);
  };
  const [run, load, files] = [testsBy('run'), testsBy('load'), testsBy('files')];
  /** @param {Site} site */
  const rank = (site) => createHash('sha1').update(`${site.file}:${site.offset}`).digest().readUInt32BE();
  const all = index.functions.map((site, id) => ({ ...site, run: run(id), load: load(id) }));
  const executed = all.filter((site) => site.run.length > 0 || site.load.length > 0);
  const pool = executed.filter((site) => half === undefined || rank(site) % 2 === Number(half));
  const functions = pool.sort((a, b) => rank(a) - rank(b)).slice(0, sample);
  const loads = Object.fromEntries(functions.map(({ file }) => [file, files(index.files.indexOf(file))]));
  fs.writeFileSync(target, gzipSync(JSON.stringify({ repository, commit: index.commit, tests, loads, functions })));
  console.log(`${tests.length} test files (${records.length - whole.length} records dropped)`);
  console.log(`${executed.length} of ${all.length} functions executed, ${functions.length} kept`);
}

const [command, ...args] = process.argv.slice(2);
try {
  if (command === 'instrument' && args.length === 4) {
    instrument(path.resolve(args[0]), path.resolve(args[1]), new RegExp(args[2]), new RegExp(args[3]));
  } else if (command === 'pack' && args.length >= 3) {
    pack(args[0], args[1], args[2], Number(args[3] ?? 1000), args[4]);
  } else {
    throw new Error(USAGE);
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
