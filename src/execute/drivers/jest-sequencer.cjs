// Extends the project's Jest sequencer, which is told each result, to confirm the files that ran.
'use strict';

const { confirm, inOrderOf, readJob, recorder } = require('./job.cjs');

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
    for (const { testFilePath, numFailingTests, testExecError, perfStats } of results.testResults) {
      recorder?.conclude(testFilePath, numFailingTests === 0 && !testExecError, perfStats.end - perfStats.start);
    }
    super.cacheResults?.(tests, results);
  }
};
