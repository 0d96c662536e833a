// Runs the job's files, and no others, through Vitest's Node.js API.
import { readdirSync, statSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';

import * as first from './job.cjs';

/** @typedef {import('vitest/node').TestSpecification} Specification */
/**
 * What Vitest 2 has in place of the current methods.
 * @typedef {object} Vitest2
 * @property {(filters: string[]) => Promise<Specification[]>} globTestFiles
 * @property {(specifications: Specification[], all: boolean) => Promise<unknown>} runFiles
 */

/** @type {typeof import('./job.cjs')} */
let shared = first;
let job = shared.readJob();
const entry = createRequire(path.join(job.folder, 'package.json')).resolve('vitest/node');
/** @type {typeof import('vitest/node')} */
const { BaseSequencer, createVitest, parseCLI } = await import(pathToFileURL(entry).href);

/** @type {(specification: Specification) => string} */
const fileOf = (specification) => path.resolve(specification.moduleId ?? Reflect.get(specification, 1));

class PlannedOrder extends BaseSequencer {
  /**
   * @override
   * @param {Specification[]} specifications
   * @returns {Promise<Specification[]>}
   */
  async sort(specifications) {
    return shared.inOrderOf(job.files, specifications, fileOf);
  }
}

/** @type {(project: import('vitest/node').TestProject) => void} */
function record(project) {
  if (!job.setup || project.config.browser?.enabled) return;
  project.config.setupFiles.unshift(job.setup);
  (project.vite ?? Reflect.get(project, 'server')).config.server.fs.allow.push(path.dirname(job.setup));
}

// What the command line does before it calls the API.
process.env.TEST = 'true';
process.env.VITEST = 'true';
process.env.NODE_ENV ??= 'test';
const { filter, options } = parseCLI(['vitest', 'run', ...job.args]);
const { exclude, ...settings } = options;
if (settings.typecheck?.only) settings.typecheck.enabled ??= true;

// A project may check its type tests in another script than the one that the options come from.
if (job.files.some((file) => /\.(test|spec)-d\.[cm]?[jt]sx?$/.test(file))) {
  settings.typecheck = { enabled: true, ...settings.typecheck };
}

const config = { ...settings, ...(exclude && { cliExclude: [exclude].flat() }), watch: false };
const vitest = await createVitest('test', config).catch((/** @type {unknown} */ error) => {
  // Some versions end the process before Node.js prints an uncaught error.
  console.error(error);
  process.exit(1);
});
const older = /** @type {Vitest2} */ (/** @type {unknown} */ (vitest));

/** @type {(task: import('vitest').RunnerTask, names: string[]) => { name: string, message: unknown }[]} */
function failuresOf(task, names) {
  const errors = task.result?.state === 'fail' ? (task.result.errors ?? []) : [];
  const inner = 'tasks' in task ? task.tasks.flatMap((it) => failuresOf(it, [...names, it.name])) : [];
  return [...errors.map((error) => ({ name: names.join(' > '), message: error.message })), ...inner];
}

/** @type {Set<import('vitest/node').TestProject>} */
const usedProjects = new Set();

/** @returns {Promise<void>} */
async function runJob() {
  const planned = new Set(job.files);
  const collected = await (vitest.globTestSpecifications ?? older.globTestFiles).call(vitest, filter);
  const specifications = collected.filter((specification) => planned.has(fileOf(specification)));
  specifications.forEach((specification) => usedProjects.add(specification.project));
  if (specifications.length > 0) {
    await (vitest.runTestSpecifications ?? older.runFiles).call(vitest, specifications, true);
  }
  for (const file of vitest.state.getFiles()) {
    const state = file.result?.state ?? file.mode;
    if (!['pass', 'fail', 'skip', 'todo'].includes(state)) continue;
    shared.confirm([file.filepath]);
    if (state === 'fail') shared.fail(file.filepath, failuresOf(file, []));
    else shared.pass(file.filepath);
  }
  const { dangerouslyIgnoreUnhandledErrors: ignoresErrors, bail } = vitest.config;
  if ((vitest.state.getUnhandledErrors().length > 0 && !ignoresErrors) || (bail && process.exitCode)) shared.doubtAll();
}

/** @returns {boolean} Whether nothing but compiled code would outlive a run. */
function canStay() {
  const isStateless = (/** @type {import('vitest/node').TestProject} */ { config: it }) =>
    [it.globalSetup ?? []].flat().length === 0 && it.isolate !== false && !it.browser?.enabled && !it.typecheck?.enabled;
  const projects = [vitest.getRootProject?.(), ...usedProjects];
  return Boolean(job.mayStay && vitest.invalidateFile) && !vitest.config.coverage.enabled && projects.every(isStateless);
}

/**
 * Drops what was compiled of the files written since `time`, ignored ones too, and of modules that plugins make up.
 * @param {number} time
 * @returns {void}
 */
function invalidateSince(time) {
  const graphs = vitest.projects.flatMap(({ vite }) => Object.values(vite.environments ?? { vite }).map((it) => it.moduleGraph));
  for (const file of new Set(graphs.flatMap((graph) => [...graph.fileToModulesMap.keys()]))) {
    const written = file.includes('\0') ? undefined : statSync(file, { throwIfNoEntry: false })?.ctimeMs;
    if (written === undefined || written >= time) vitest.invalidateFile(file);
  }
}

/** @returns {string} A stamp of the files that Vite reads only when it starts. git may well ignore them. */
function settingsStamp() {
  const files = [vitest.getRootProject(), ...vitest.projects].flatMap(({ vite: { config: it } }) => {
    const folder = it.envDir || it.root;
    const names = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : [];
    return [...it.configFileDependencies, ...names.filter((name) => name.startsWith('.env')).map((name) => path.join(folder, name))];
  });
  return files.map((file) => `${file} ${statSync(file, { throwIfNoEntry: false })?.ctimeMs}`).join();
}

/**
 * Answers with the status of each job, and takes the next, until ripple hangs up.
 * @param {number} began When the first one did.
 * @param {string} stamp Of the settings that it ran with.
 * @returns {Promise<void>}
 */
async function stay(began, stamp) {
  const answer = () => writeSync(0, `${process.exitCode ?? 0}\n`);
  answer();
  for await (const line of createInterface({ input: process.stdin })) {
    if (settingsStamp() !== stamp) return void writeSync(0, 'outdated\n');
    shared = createRequire(import.meta.url)(path.join(JSON.parse(line), 'job.cjs'));
    job = shared.readJob();
    // File systems round their times down, some to two seconds.
    invalidateSince(began - 2000);
    [began, process.exitCode] = [Date.now(), 0];
    vitest.state.filesMap.clear();
    await runJob();
    if (!canStay()) return;
    answer();
  }
}

try {
  if (vitest.config.sequence.sequencer === BaseSequencer) vitest.config.sequence.sequencer = PlannedOrder;
  // Some of the tests cannot cover what all of them do.
  if (!job.isWhole) Reflect.deleteProperty(vitest.config.coverage, 'thresholds');
  if (job.setup) vitest.projects.forEach(record);
  // This would open the browser of each project that has one. A run does that by itself, for those that it needs.
  const { projects } = vitest;
  vitest.projects = projects.filter((project) => !project.config.browser?.enabled);
  await (vitest.standalone ?? vitest.init).call(vitest);
  vitest.projects = projects;
  const stamp = canStay() ? settingsStamp() : '';
  await runJob();
  if (canStay()) await stay(performance.timeOrigin, stamp);
} catch (error) {
  console.error(error);
  process.exitCode = 1;
} finally {
  await vitest.exit();
}
