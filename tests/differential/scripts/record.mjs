// The test runner of a batch under `ripple record`. It tells the real recorder where each test begins and ends.
import { readFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { createRequire } from 'node:module';
import { Run } from './run.mjs';

/** @type {import('../../../src/execute/drivers/record.cjs').Recorder} */
const recorder = Reflect.get(process, Symbol.for('ripple.recorder'));
/** @type {{ programs: import('./run.mjs').Files[], forgetsNested: boolean }} */
const { programs, forgetsNested } = JSON.parse(readFileSync(String(process.env.BATCH), 'utf8'));

/** A fault on purpose: no function within another is noted as executed. */
function forgetNested() {
  const loaded = Object.values(createRequire(import.meta.url).cache);
  const journal = loaded.find((it) => it?.id.endsWith('record-journal.cjs'))?.exports;
  const { write } = journal;
  journal.write = (/** @type {{ ran?: { ranges: [number, number, boolean][] } }} */ event) => {
    const functions = event.ran?.ranges.slice(1) ?? [];
    for (const range of functions) range[2] &&= !functions.some(([start, end]) => start < range[0] && range[1] <= end);
    write(event);
  };
}

if (forgetsNested) forgetNested();
// As a team's coverage tool does. The recorder then keeps its debugger on, which is cheaper for so many small scripts.
const session = new Session();
session.connect();
session.post('Profiler.enable');
session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

const root = process.cwd();
process.chdir('/');
process.on('unhandledRejection', () => {});
for (const [index, files] of programs.entries()) {
  const folder = `${root}/p${index}/`;
  for (const path of Object.keys(files).filter((path) => path.endsWith('.test.js'))) {
    recorder.begin(folder + path, 'batch');
    const { outcome } = await new Run(files, folder).start(path);
    recorder.conclude(folder + path, !outcome.throws, 1);
    recorder.end();
    session.post('Profiler.takePreciseCoverage', () => {});
  }
}
