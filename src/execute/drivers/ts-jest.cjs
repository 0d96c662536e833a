// Checks types as a run of all the tests would: Jest's transformer gives each of the job's files to ts-jest.
'use strict';

const { createRequire } = require('node:module');
const path = require('node:path');

const { readJob, showJestConfig } = require('./job.cjs');

/** @typedef {import('@jest/types').Config.ProjectConfig} ProjectConfig */

const job = readJob();

/** @returns {typeof import('@jest/transform')} */
function loadTransform() {
  // A strict installation shows each package only to those that depend on it.
  let from = path.join(job.folder, 'package.json');
  for (const name of ['jest', '@jest/core']) {
    try {
      from = createRequire(from).resolve(name);
    } catch {
      // This is that package already, or an old one that does not need it.
    }
  }
  return createRequire(from)('@jest/transform');
}

/**
 * @param {ProjectConfig} config
 * @returns {Promise<void>}
 */
async function check(config) {
  const isChecked = (/** @type {string} */ file) =>
    /ts-jest|jest-preset-angular/.test(config.transform.find(([pattern]) => new RegExp(pattern).test(file))?.[1] ?? '');
  const loaded = loadTransform();
  // A cached result stands though a type that the file imports at second hand has changed.
  const settings = { ...config, cache: false };
  // Before Jest 27 there is only the class.
  const transformer = loaded.createScriptTransformer
    ? await loaded.createScriptTransformer(settings)
    : Reflect.construct(Reflect.get(loaded, 'ScriptTransformer'), [settings]);
  for (const file of job.files.filter(isChecked)) {
    const isEsm = config.extensionsToTreatAsEsm?.includes(path.extname(file)) ?? false;
    const options = { supportsStaticESM: isEsm, supportsDynamicImport: isEsm, supportsTopLevelAwait: isEsm };
    try {
      await (isEsm ? transformer.transformAsync(file, options) : transformer.transform(file, options));
    } catch (error) {
      console.error(error instanceof Error ? error.message : error);
      process.exitCode = 1;
    }
  }
}

/** @returns {Promise<void>} */
async function main() {
  const shown = showJestConfig(job);
  /** @type {{ configs: ProjectConfig[] }} */
  const { configs } = JSON.parse(shown.slice(shown.search(/^\{\r?\n {2}"configs"/m), shown.lastIndexOf('\n}') + 2));
  process.env.NODE_ENV ??= 'test';
  const named = configs.filter((config) => config.displayName?.name === job.project);
  const rooted = configs.filter((config) => config.rootDir === job.root);
  for (const config of [named, rooted].find((some) => some.length > 0) ?? configs) await check(config);
}

main();
