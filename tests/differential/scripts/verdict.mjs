// Preloaded under `node --test`: ends the process of a test file with the verdict that is known for it.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';

if (process.env.NODE_TEST_CONTEXT) {
  /** @type {string[]} */
  const failing = JSON.parse(readFileSync(String(process.env.FAILING), 'utf8'));
  process.exit(Number(failing.includes(relative('.', process.argv[1]))));
}
