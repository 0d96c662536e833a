#!/usr/bin/env node
// Starts the binary in the package that the package manager chose for this platform.
const { spawn } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { constants } = require('node:os');
const { join } = require('node:path');

/** ripple's status for "no answer". Node's own, 1, would read as failed tests. */
const NO_ANSWER = 2;

/** @type {(cause: string, remedy: string) => never} */
const fail = (cause, remedy) => {
  console.error(`error: ${cause}\nhint: ${remedy}`);
  process.exit(NO_ANSWER);
};

/** @returns {string} */
function findBinary() {
  /** @type {{ name: string, optionalDependencies: Record<string, string> }} */
  const manifest = JSON.parse(readFileSync(join(__dirname, 'package.json'), 'utf8'));
  const platform = `${process.platform}-${process.arch}`;
  const name = `${manifest.name}-${platform}`;
  if (!(name in manifest.optionalDependencies)) {
    fail(`there is no ripple binary for ${platform}`, 'build it from source with `cargo install`');
  }
  try {
    return require.resolve(`${name}/ripple${process.platform === 'win32' ? '.exe' : ''}`);
  } catch {
    return fail(`${name} is not installed`, 'install again on this machine, without omitting optional dependencies');
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' });
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
  process.on(signal, () => child.kill(signal));
}
child.on('error', (error) => fail(`cannot start ${binary}: ${error.message}`, 'install the package again'));
child.on('exit', (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : (status ?? NO_ANSWER)));
