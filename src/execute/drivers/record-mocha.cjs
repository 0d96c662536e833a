// Starts Mocha once for each of the job's files, since those of one process share their modules.
'use strict';

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const { readJob } = require('./job.cjs');

const CONSOLE_REPORTERS = ['spec', 'dot', 'list', 'min', 'progress', 'tap', 'nyan', 'landing'];

const job = readJob();

/** @returns {boolean} Whether each start would write over the report of the one before. */
function mayWriteReport() {
  const reader = ['options.cjs', 'options.js'].map((name) => path.join(job.folder, 'lib/cli', name)).find(fs.existsSync);
  const options = reader ? require(reader).loadOptions(job.args) : {};
  return Boolean(options['reporter-option']) || !CONSOLE_REPORTERS.includes(options.reporter ?? 'spec');
}

/** @type {(file: string, options: string[], variables: object) => number} */
function start(file, options, variables) {
  const args = [...process.execArgv, job.bin, file, ...job.args, ...options, '--require', path.join(__dirname, 'mocha.cjs')];
  return spawnSync(process.execPath, args, { stdio: 'inherit', env: { ...process.env, ...variables } }).status ?? 1;
}

const statuses = mayWriteReport()
  ? [start(job.files[0], [], {})]
  : job.files.map((file) => start(file, ['--no-parallel'], { RIPPLE_TEST_FILE: file }));
process.exitCode = Math.max(...statuses);
