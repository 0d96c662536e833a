// The first setup file of each Vitest project under `ripple record`. It runs once for each test file.
import * as vitest from 'vitest';

/** @type {import('./record.cjs').Recorder | undefined} */
const recorder = Reflect.get(process, Symbol.for('ripple.recorder'));
const { filepath, config, ctx, environment } = Reflect.get(globalThis, '__vitest_worker__');
const older = 'vitest/runners';
const { prototype } = Reflect.get(vitest, 'TestRunner') ?? (await import(/* @vite-ignore */ older)).VitestTestRunner;

if (recorder) {
  const began = recorder.now();
  const isFirst = recorder.begin(filepath, `vitest ${config.root} ${config.name} ${environment.name}`);
  const isolates = config.poolOptions?.[ctx.pool]?.isolate ?? config.isolate;
  // The `vm` pools give each file a new context in an old worker.
  if (!ctx.pool.startsWith('vm') && (!isFirst || isolates === false)) recorder.doubt(filepath, 'shared');
  if (config.testNamePattern || config.tagsFilter?.length) recorder.doubt(filepath, 'filtered');

  // This comes after all hooks, in whichever order they run, and after the teardown of fixtures.
  const { onAfterRunSuite } = prototype;
  /** @type {(this: { cancelRun?: boolean }, suite: import('vitest').RunnerTestFile) => Promise<void>} */
  prototype.onAfterRunSuite = async function (suite) {
    await onAfterRunSuite.call(this, suite);
    if (suite.filepath !== filepath) return;
    prototype.onAfterRunSuite = onAfterRunSuite;
    if (!this.cancelRun) recorder.conclude(filepath, suite.result?.state !== 'fail', recorder.now() - began);
    recorder.end();
  };
}
