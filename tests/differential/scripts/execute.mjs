// Runs each test of each change on stdin, in both versions and with modules of its own, and prints what it observed.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import vm from 'node:vm';

/** @typedef {Record<string, string>} Files */
/** @typedef {{ values: string[], throws: boolean, loadThrows: boolean }} Outcome */

/** @type {Map<string, string>} */
const transpiled = new Map();
const builtInGlobals = new Set(Object.keys(globalThis));

/** @type {(path: string, text: string) => string} */
function javascript(path, text) {
  if (!path.endsWith('.ts')) return text;
  /** @type {typeof import('typescript')} */
  const ts = createRequire(import.meta.url)('typescript');
  const compilerOptions = { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ES2022 };
  const code = transpiled.get(text) ?? ts.transpileModule(text, { compilerOptions }).outputText;
  transpiled.set(text, code);
  return code;
}

/** @type {(text: string) => Function} */
const compileCommonJs = (text) => vm.compileFunction(text, ['exports', 'require', 'module']);

/** One test file's process. */
class Run {
  /** @type {Outcome} */
  outcome = { values: [], throws: false, loadThrows: false };
  /** @type {Map<string, vm.Module>} */
  modules = new Map();
  /** @type {Map<string, { exports: unknown }>} */
  required = new Map();
  /** @type {(() => Promise<void>)[]} */
  tests = [];

  /** @param {Files} files */
  constructor(files) {
    this.files = files;
  }

  /** @param {string} path */
  async start(path) {
    try {
      await this.load(path);
      for (const test of this.tests) await test();
    } catch {
      this.outcome.throws = true;
    }
    for (const name of Object.keys(globalThis)) {
      if (!builtInGlobals.has(name)) Reflect.deleteProperty(globalThis, name);
    }
    return this;
  }

  /** @param {string} specifier */
  async load(specifier) {
    try {
      const module = this.module(specifier);
      if (module.status === 'unlinked') await module.link((request) => this.module(request));
      await module.evaluate();
      return module;
    } catch (error) {
      this.outcome.loadThrows = true;
      throw error;
    }
  }

  /** @param {string} specifier */
  module(specifier) {
    const path = specifier.replace('./', '');
    const module = this.modules.get(path) ?? this.create(path);
    this.modules.set(path, module);
    return module;
  }

  /** @type {(path: string) => vm.Module} */
  create(path) {
    if (path === 'node:test') {
      return exporting('test', () => (/** @type {string} */ _, /** @type {() => Promise<void>} */ test) => this.tests.push(test));
    } else if (path === 'node:assert') {
      return exporting('default', () => ({ equal: (/** @type {string} */ value) => this.outcome.values.push(value) }));
    } else if (path.endsWith('.cjs')) {
      return exporting('default', () => this.require(path));
    }
    const importModuleDynamically = (/** @type {string} */ specifier) => this.load(specifier);
    return new vm.SourceTextModule(javascript(path, this.files[path]), { importModuleDynamically });
  }

  /** @type {(specifier: string) => unknown} */
  require(specifier) {
    const path = specifier.replace('./', '');
    const known = this.required.get(path);
    if (known) return known.exports;
    const module = { exports: {} };
    this.required.set(path, module);
    try {
      compileCommonJs(this.files[path]).call(module.exports, module.exports, this.require.bind(this), module);
    } catch (error) {
      this.outcome.loadThrows = true;
      this.required.delete(path);
      throw error;
    }
    return module.exports;
  }
}

/** @type {(name: string, evaluate: () => unknown) => vm.Module} */
function exporting(name, evaluate) {
  return new vm.SyntheticModule([name], function () {
    this.setExport(name, evaluate());
  });
}

/** @type {(path: string, text: string) => boolean} */
function parses(path, text) {
  try {
    return Boolean(path.endsWith('.cjs') ? compileCommonJs(text) : new vm.SourceTextModule(javascript(path, text)));
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/**
 * The outcomes by test, or null where a version does not parse.
 * @param {{ base: Files, head: Files }} change
 */
async function compare({ base, head }) {
  const changed = Object.keys(head).filter((path) => base[path] !== head[path]);
  if (!Object.keys(base).every((path) => parses(path, base[path])) || !changed.every((path) => parses(path, head[path]))) {
    return null;
  }
  /** @type {Record<string, { base: Outcome, head: Outcome }>} */
  const outcomes = {};
  for (const path of Object.keys(base).filter((path) => path.endsWith('.test.js'))) {
    const before = await new Run(base).start(path);
    // Programs are deterministic, so a run that opened no changed file would only be repeated.
    const isTouched = changed.some((path) => before.modules.has(path) || before.required.has(path));
    const after = isTouched || before.outcome.throws ? await new Run(head).start(path) : before;
    outcomes[path] = { base: before.outcome, head: after.outcome };
  }
  return outcomes;
}

// A failed link rejects a promise for each importer, and only one is awaited.
process.on('unhandledRejection', () => {});
const results = [];
for (const change of JSON.parse(readFileSync(0, 'utf8'))) results.push(await compare(change));
process.stdout.write(JSON.stringify(results));
