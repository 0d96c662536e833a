// Checks types as a run of all the tests would: ts-node compiles each of the job's files, and none is run.
'use strict';

const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');

const { readJob } = require('./job.cjs');

/** @typedef {{ compile(code: string, file: string): string, ignored?(file: string): boolean }} Service */

const job = readJob();
// ts-mocha hands its `--project` on in this way.
const project = /(?:^| )--project[= ](\S+)/.exec(job.args.join(' '))?.[1];
if (project) process.env.TS_NODE_PROJECT = project;

for (const preload of job.preloads ?? []) {
  try {
    require(preload);
  } catch {
    // It needs its runner, but may have registered ts-node by now.
  }
}
/** @type {Service} */
const service =
  Reflect.get(process, Symbol.for('ts-node.register.instance')) ??
  createRequire(path.join(job.folder, 'package.json'))('ts-node').register();

/**
 * @param {string} file
 * @returns {string | undefined}
 */
function errorIn(file) {
  try {
    service.compile(fs.readFileSync(file, 'utf8'), file);
    return undefined;
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}

const compiled = job.files.filter((file) => (service.ignored ? !service.ignored(file) : /\.tsx?$/.test(file)));
// A file may use globals that another declares, which a test would have loaded before it.
const errors = compiled.filter(errorIn).flatMap((file) => errorIn(file) ?? []);
fs.writeSync(process.stderr.fd, errors.map((error) => `${error}\n`).join(''));
// A preloaded script may have left something running.
process.exit(errors.length > 0 ? 1 : 0);
