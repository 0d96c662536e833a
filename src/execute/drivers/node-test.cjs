// Preloaded by `node --test` and by the process that it starts for each file, which it confirms.
'use strict';

const { fileURLToPath } = require('node:url');

const { confirm } = require('./job.cjs');

/** @typedef {(url: string, context: object, next: (url: string, context: object) => unknown) => unknown} LoadHook */

if (process.env.NODE_TEST_CONTEXT) {
  confirm(process.argv.slice(1, 2));
} else if (/test-isolation[= ]none/.test(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`)) {
  // All the files are loaded into this process.
  /** @type {((hooks: { load: LoadHook }) => void) | undefined} */
  const registerHooks = Reflect.get(require('node:module'), 'registerHooks');
  registerHooks?.({
    load(url, context, next) {
      if (url.startsWith('file:')) confirm([fileURLToPath(url)]);
      return next(url, context);
    },
  });
}
