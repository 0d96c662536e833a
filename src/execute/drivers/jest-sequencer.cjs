// Extends the project's Jest sequencer, which is told each result, to confirm the files that ran.
'use strict';

const { confirm, fail, inOrderOf, pass, readJob, recorder } = require('./job.cjs');

/** @typedef {import('@jest/test-result').Test} Test */

const configured = process.env.RIPPLE_JEST_SEQUENCER ?? '@jest/test-sequencer';
const isDefault = /@jest[\\/]test-sequencer/.test(configured);
const loaded = require(configured);
/** @type {typeof import('@jest/test-sequencer').default} */
const Sequencer = loaded.default ?? loaded;

module.exports = class extends Sequencer {
  /**
   * A project that has its own order keeps it.
   * @override
   * @param {Test[]} tests
   * @returns {Test[] | Promise<Test[]>}
   */
  sort(tests) {
    // The default also notes each test's last duration, by which Jest chooses whether to start workers.
    const sorted = super.sort(tests);
    return isDefault ? inOrderOf(readJob().files, tests, (test) => test.path) : sorted;
  }

  /**
   * @override
   * @param {Test[]} tests
   * @param {import('@jest/test-result').AggregatedResult} results
   * @returns {void}
   */
  cacheResults(tests, results) {
    confirm(results.testResults.map((result) => result.testFilePath));
    for (const { testFilePath, testResults, numFailingTests, testExecError, perfStats } of results.testResults) {
      const passed = numFailingTests === 0 && !testExecError;
      recorder?.conclude(testFilePath, passed, perfStats.end - perfStats.start);
      const failures = testResults
        .filter((test) => test.status === 'failed')
        .map((test) => ({ name: [...test.ancestorTitles, test.title].join(' > '), message: test.failureMessages.join('\n') }));
      if (testExecError) failures.push({ name: '', message: testExecError.message || (testExecError.stack ?? '') });
      if (passed) pass(testFilePath);
      else fail(testFilePath, failures);
    }
    super.cacheResults?.(tests, results);
  }
};
