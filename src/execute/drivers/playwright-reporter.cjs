// A silent Playwright reporter that confirms each file of which a test ended.
'use strict';

const { confirm } = require('./job.cjs');

/** @typedef {import('@playwright/test/reporter').Reporter} Reporter */

/** @implements {Reporter} */
module.exports = class {
  /** @returns {boolean} */
  printsToStdio() {
    return false;
  }

  /**
   * @param {import('@playwright/test/reporter').TestCase} test
   * @returns {void}
   */
  onTestEnd(test) {
    // A test's own location may be a helper. The outermost suite that has one is the file.
    let file = test.parent;
    while (file.parent?.location) file = file.parent;
    confirm([(file.location ?? test.location).file]);
  }
};
