// Runs Playwright's own command line on the job's files.
'use strict';

const { readJob, runInProcess } = require('./job.cjs');

const job = readJob();

// Between slashes, a filter respects case. The files come first, since `--project` takes all that follows it.
const filters = job.files.map((file) => `/^${file.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`);
runInProcess(job.bin, ['test', ...filters, ...job.args]);
