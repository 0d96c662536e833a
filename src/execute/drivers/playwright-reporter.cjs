// A silent Playwright reporter that confirms each file of which a test ended, and gives its verdict.
'use strict';

const { confirm, doubtAll, fail, pass } = require('./job.cjs');

/** @typedef {import('@playwright/test/reporter').Reporter} Reporter */
/** @typedef {import('@playwright/test/reporter').TestCase} TestCase */

/**
 * A test's own location may be a helper. The outermost suite that has one is the file.
 * @param {TestCase} test
 * @returns {string}
 */
function fileOf(test) {
  let file = test.parent;
  while (file.parent?.location) file = file.parent;
  return (file.location ?? test.location).file;
}

/** @implements {Reporter} */
module.exports = class {
  /** @type {TestCase[]} */
  tests = [];

  /** @returns {boolean} */
  printsToStdio() {
    return false;
  }

  /** @type {NonNullable<Reporter['onBegin']>} */
  onBegin(_, suite) {
    this.tests = suite.allTests();
  }

  /** @type {(test: TestCase) => void} */
  onTestEnd(test) {
    confirm([fileOf(test)]);
  }

  /** @returns {void} */
  onError() {
    doubtAll();
  }

  /** @returns {void} */
  onEnd() {
    const finished = new Set(this.tests.map(fileOf));
    for (const test of this.tests) {
      const last = test.results.at(-1);
      if (last?.status !== test.expectedStatus) finished.delete(fileOf(test));
      if (test.outcome() !== 'unexpected') continue;
      // The path starts with the root, the project and the file.
      fail(fileOf(test), [{ name: test.titlePath().slice(3).join(' > '), message: last?.error?.message }]);
    }
    finished.forEach(pass);
  }
};
