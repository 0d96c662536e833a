// Prints where the first of the named packages is installed, as seen from the working directory, or `null`.
'use strict';

const { createRequire } = require('node:module');
const path = require('node:path');

const requireHere = createRequire(path.resolve('package.json'));

/**
 * @param {string} name
 * @returns {{ folder: string, bin: string } | null}
 */
function locate(name) {
  let manifest;
  try {
    manifest = requireHere.resolve(`${name}/package.json`);
  } catch {
    return null;
  }
  /** @type {{ bin?: string | Record<string, string> }} */
  const { bin = {} } = requireHere(manifest);
  const script = typeof bin === 'string' ? bin : (bin[name] ?? Object.values(bin)[0]);
  const folder = path.dirname(manifest);
  return script ? { folder, bin: path.join(folder, script) } : null;
}

console.log(JSON.stringify(process.argv.slice(2).map(locate).find(Boolean) ?? null));
