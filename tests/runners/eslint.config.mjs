// Lints all of ripple's JavaScript. Paths are from the repository root, where the `lint` script runs.
import js from '@eslint/js';
import globals from 'globals';

/** @type {import('eslint').Linter.Config[]} */
export default [
  { ignores: ['target/', 'fixtures/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['src/report/**'], languageOptions: { globals: globals.browser } },
];
