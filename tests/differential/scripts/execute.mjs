// Runs each test of each change on stdin, in both versions and with modules of its own, and prints what it observed.
import { readFileSync } from 'node:fs';
import { Run, parses } from './run.mjs';

/** @typedef {import('./run.mjs').Files} Files */
/** @typedef {import('./run.mjs').Outcome} Outcome */

/**
 * The outcomes by test, or null where a version does not parse.
 * @param {{ base: Files, head: Files }} change
 */
async function compare({ base, head }) {
  const changed = Object.keys(head).filter((path) => base[path] !== head[path]);
  if (!Object.keys(base).every((path) => parses(base, path)) || !changed.every((path) => parses(head, path))) {
    return null;
  }
  /** @type {Record<string, { base: Outcome, head: Outcome }>} */
  const outcomes = {};
  for (const path of Object.keys(base).filter((path) => path.endsWith('.test.js'))) {
    const before = await new Run(base).start(path);
    // Programs are deterministic, so a run that opened no changed file would only be repeated.
    const isTouched = changed.some((path) => before.opened.has(path));
    const after = isTouched || before.outcome.throws ? await new Run(head).start(path) : before;
    outcomes[path] = { base: before.outcome, head: after.outcome };
  }
  return outcomes;
}

process.chdir('/');
// A failed link rejects a promise for each importer, and only one is awaited.
process.on('unhandledRejection', () => {});
const results = [];
for (const change of JSON.parse(readFileSync(0, 'utf8'))) results.push(await compare(change));
process.stdout.write(JSON.stringify(results));
