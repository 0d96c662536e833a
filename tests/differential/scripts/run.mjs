// A stand-in for one process of Node.js, with modules in memory. Starting real ones would be a hundred times dearer.
import { createRequire } from 'node:module';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import vm from 'node:vm';

/** @typedef {Record<string, string>} Files */
/** @typedef {{ values: string[], throws: boolean, loadThrows: boolean }} Outcome */

/** @type {Map<string, string>} */
const transpiled = new Map();
const builtInGlobals = new Set(Object.keys(globalThis));
const PACKAGE = 'node_modules/kit/index.js';

/** @type {(files: Files, path: string) => string} */
export function javascript(files, path) {
  if (!/\.(ts|jsx)$/.test(path) || files[path].includes('//# sourceMappingURL=')) return files[path];
  /** @type {typeof import('typescript')} */
  const ts = createRequire(import.meta.url)('typescript');
  const experimentalDecorators = 'tsconfig.json' in files;
  const output = { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ES2022, jsx: ts.JsxEmit.React, inlineSourceMap: true };
  const compilerOptions = { ...output, experimentalDecorators };
  const key = `${experimentalDecorators} ${path} ${files[path]}`;
  const code = transpiled.get(key) ?? ts.transpileModule(files[path], { compilerOptions, fileName: path }).outputText;
  transpiled.set(key, code);
  return code;
}

/** @type {(text: string, options?: vm.CompileFunctionOptions) => Function} */
const compileCommonJs = (text, options) => vm.compileFunction(text, ['exports', 'require', 'module'], options);

/** @type {(files: Files, path: string) => boolean} */
export function parses(files, path) {
  if (path.endsWith('.json')) return true;
  try {
    return Boolean(path.endsWith('.cjs') ? compileCommonJs(files[path]) : new vm.SourceTextModule(javascript(files, path)));
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/**
 * The program lies at `/`, which is also the working directory, so its folder, or the sign for that, stands for nothing.
 * @type {(...parts: string[]) => string}
 */
const locate = (...parts) => posix.resolve('/', ...parts).replace(/¶|(?<=\/)p\d+\//, '').slice(1);

/** @type {(specifier: string, from: string) => string} */
function resolve(specifier, from) {
  if (specifier === 'kit') return PACKAGE;
  return /^[./]/.test(specifier) ? locate(posix.dirname(from), specifier) : specifier;
}

/** Removes the globals that a program has set, and gives them. */
function takeGlobals() {
  const own = Object.entries(Object.getOwnPropertyDescriptors(globalThis)).filter(([name, it]) => it.enumerable && !builtInGlobals.has(name));
  for (const [name] of own) Reflect.deleteProperty(globalThis, name);
  return Object.fromEntries(own);
}

/** @type {(names: string[], evaluate: () => Record<string, unknown>) => vm.Module} */
function exporting(names, evaluate) {
  return new vm.SyntheticModule([...new Set(names)], function () {
    const values = evaluate();
    for (const name of names) this.setExport(name, values[name]);
  });
}

/** @type {(text: string, pattern: RegExp) => string[]} */
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

export class Run {
  /** @type {Outcome} */
  outcome = { values: [], throws: false, loadThrows: false };
  /** @type {Map<string, vm.Module>} */
  modules = new Map();
  /** @type {Map<string, { exports: unknown }>} */
  required = new Map();
  /** @type {Map<string, () => Record<string, unknown>>} */
  mocks = new Map();
  /** @type {(() => Promise<void>)[]} */
  tests = [];
  /** What loads have thrown. */
  loadErrors = new Set();
  stdout = '';

  /**
   * @param {Files} files
   * @param {string} folder Where V8 is told that the files lie.
   * @param {Set<string>} opened The files that this process and its children have loaded.
   */
  constructor(files, folder = '/', opened = new Set()) {
    this.files = files;
    this.folder = folder;
    this.opened = opened;
  }

  /** @param {string} path */
  async start(path) {
    console.log = (text) => (this.stdout += `${text}\n`);
    console.warn = () => {};
    // As in Vitest, mocks are made before the imports above them.
    const vi = { mock: (/** @type {string} */ specifier, /** @type {() => {}} */ factory) => this.mocks.set(resolve(specifier, path), factory) };
    try {
      for (const line of captures(this.files[path], /^(vi\.mock.*)/gm)) vm.compileFunction(line, ['vi'])(vi);
      await this.load(path);
      for (const test of this.tests) await test();
    } catch (error) {
      this.outcome.throws = true;
      this.outcome.loadThrows = this.loadErrors.has(error);
    }
    takeGlobals();
    return this;
  }

  /** @type {(script: string, options?: { cwd?: string }) => Promise<{ stdout: string }>} */
  async spawn(script, { cwd = '/' } = {}) {
    const [globals, { log, warn }] = [takeGlobals(), console];
    const child = await new Run(this.files, this.folder, this.opened).start(locate(cwd, script));
    Object.defineProperties(globalThis, globals);
    Object.assign(console, { log, warn });
    if (!child.outcome.throws) return child;
    const error = new Error('The process failed');
    if (child.outcome.loadThrows) this.loadErrors.add(error);
    throw error;
  }

  /** @type {(name: string) => Record<string, unknown> | undefined} */
  builtIn(name) {
    /** @type {(title: string, test: () => Promise<void>) => void} */
    const test = (_, test) => void this.tests.push(test);
    /** @type {(folder: string) => string[]} */
    const readdirSync = (folder) =>
      Object.keys(this.files).filter((path) => posix.dirname(path) === locate(folder)).map((path) => posix.basename(path));
    return {
      'node:assert': { default: { equal: (/** @type {string} */ value) => this.outcome.values.push(value) } },
      // These two give promises already, so `promisify` has nothing to do.
      'node:child_process': {
        exec: (/** @type {string} */ command, /** @type {{}} */ options) => this.spawn(command.split(' ')[1], options),
        execFile: (/** @type {string} */ _, /** @type {string[]} */ args, /** @type {{}} */ options) => this.spawn(args[0], options),
      },
      'node:util': { promisify: (/** @type {unknown} */ start) => start },
      'node:fs': { readdirSync },
      'node:path': { dirname: posix.dirname, join: posix.join, resolve: posix.resolve },
      'node:test': { test },
      'node:url': { fileURLToPath },
      vitest: { test, vi: { mock() {} } },
    }[name];
  }

  /** @param {string} path */
  async load(path) {
    try {
      const module = this.module(path);
      if (module.status === 'unlinked') await module.link((specifier, from) => this.module(resolve(specifier, from.identifier.slice(this.folder.length))));
      await module.evaluate();
      return module;
    } catch (error) {
      this.loadErrors.add(error);
      throw error;
    }
  }

  /** @param {string} path */
  module(path) {
    const module = this.modules.get(path) ?? this.create(path);
    this.modules.set(path, module);
    return module;
  }

  /** @type {(path: string) => vm.Module} */
  create(path) {
    this.opened.add(path);
    const [builtIn, mock, text] = [this.builtIn(path), this.mocks.get(path), this.files[path]];
    if (builtIn) return exporting(Object.keys(builtIn), () => builtIn);
    // What the factory leaves out is undefined.
    if (mock) return exporting(captures(text, /export (?:\{ (?:\w+ as )?|(?=default)|\w+ (?:\{ \w+: |\[)?)(\w+)/g), mock);
    if (path === PACKAGE) return exporting(captures(text, /^exports\.(\w+)/gm), () => Object(this.require(path)));
    if (path.endsWith('.cjs')) return exporting(['default'], () => ({ default: this.require(path) }));
    return new vm.SourceTextModule(javascript(this.files, path), {
      identifier: this.folder + path,
      importModuleDynamically: (specifier) => this.load(resolve(specifier, path)),
      initializeImportMeta: (meta) => Object.assign(meta, { url: `file:///${path}`, dirname: posix.dirname(`/${path}`) }),
    });
  }

  /** @type {(path: string) => unknown} */
  require(path) {
    const known = this.required.get(path)?.exports ?? this.builtIn(path);
    if (known) return known;
    const [module, filename] = [{ exports: {} }, this.folder + path];
    this.opened.add(path);
    this.required.set(path, module);
    const require = (/** @type {string} */ specifier) => this.require(resolve(specifier, path));
    const importModuleDynamically = (/** @type {string} */ specifier) => this.load(resolve(specifier, path));
    try {
      compileCommonJs(this.files[path], { importModuleDynamically, filename }).call(module.exports, module.exports, require, module);
    } catch (error) {
      this.loadErrors.add(error);
      this.required.delete(path);
      throw error;
    }
    return module.exports;
  }
}
