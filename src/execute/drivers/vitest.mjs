// Runs the job's files, and no others, through Vitest's Node.js API.
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

import { confirm, inOrderOf, readJob } from './job.cjs';

/** @typedef {import('vitest/node').TestSpecification} Specification */
/**
 * What Vitest 2 has in place of the current methods.
 * @typedef {object} Vitest2
 * @property {(filters: string[]) => Promise<Specification[]>} globTestFiles
 * @property {(specifications: Specification[], all: boolean) => Promise<unknown>} runFiles
 */

const job = readJob();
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
    return inOrderOf(job.files, specifications, fileOf);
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
try {
  if (vitest.config.sequence.sequencer === BaseSequencer) vitest.config.sequence.sequencer = PlannedOrder;
  // Some of the tests cannot cover what all of them do.
  if (!job.isWhole) Reflect.deleteProperty(vitest.config.coverage, 'thresholds');
  if (job.setup) vitest.projects.forEach(record);
  await (vitest.standalone ?? vitest.init).call(vitest);

  const planned = new Set(job.files);
  const collected = await (vitest.globTestSpecifications ?? older.globTestFiles).call(vitest, filter);
  const specifications = collected.filter((specification) => planned.has(fileOf(specification)));
  if (specifications.length > 0) {
    await (vitest.runTestSpecifications ?? older.runFiles).call(vitest, specifications, true);
  }
  const finished = vitest.state
    .getFiles()
    .filter((file) => ['pass', 'fail', 'skip', 'todo'].includes(file.result?.state ?? file.mode));
  confirm(finished.map((file) => file.filepath));
} catch (error) {
  console.error(error);
  process.exitCode = 1;
} finally {
  await vitest.exit();
}
