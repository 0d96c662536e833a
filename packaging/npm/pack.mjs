#!/usr/bin/env node
// Packs built binaries for npm: SCOPE/ripple, a launcher, and SCOPE/ripple-OS-CPU for each binary.
// It prints the tarballs' paths, the launcher's last, which is the order to publish them in.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const USAGE = 'usage: pack.mjs --scope @SCOPE --out DIR ripple-OS-CPU[.exe]...   (OS and CPU as Node.js names them)';
const here = path.dirname(fileURLToPath(import.meta.url));

/**
 * @param {string} field
 * @returns {string}
 */
function fromCargo(field) {
  const manifest = fs.readFileSync(path.join(here, '../../Cargo.toml'), 'utf8');
  const value = manifest.match(new RegExp(`^${field} = "(.*)"`, 'm'))?.[1];
  if (!value) throw new Error(`Cargo.toml has no ${field}`);
  return value;
}

/**
 * Packs a package of one program, and prints the tarball's path.
 * @param {object} manifest
 * @param {string} program
 * @param {string} name what the program is called in the package
 * @param {string} out
 */
function pack(manifest, program, name, out) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'ripple-pack-'));
  try {
    fs.writeFileSync(path.join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
    fs.copyFileSync(program, path.join(folder, name));
    fs.chmodSync(path.join(folder, name), 0o755);
    const tarball = execSync('npm pack --loglevel=error', { cwd: folder, encoding: 'utf8' }).trim();
    fs.copyFileSync(path.join(folder, tarball), path.join(out, tarball));
    console.log(path.join(out, tarball));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

function main() {
  const { values, positionals } = parseArgs({
    options: { scope: { type: 'string' }, out: { type: 'string' } },
    allowPositionals: true,
  });
  const { scope, out } = values;
  if (!scope?.startsWith('@') || !out || positionals.length === 0) throw new Error(USAGE);
  const [name, version, description] = [`${scope}/ripple`, fromCargo('version'), fromCargo('description')];
  fs.mkdirSync(out, { recursive: true });

  /** @type {Record<string, string>} */
  const optionalDependencies = {};
  for (const binary of positionals) {
    const [, system, cpu] = path.basename(binary).match(/^ripple-(\w+)-(\w+)(\.exe)?$/) ?? [];
    if (!cpu) throw new Error(`${binary} is not named for its platform\n${USAGE}`);
    const manifest = {
      name: `${name}-${system}-${cpu}`,
      version,
      description: `The ${system}-${cpu} binary of ${name}`,
      os: [system],
      cpu: [cpu],
      // Yarn cannot start a program that is inside an archive.
      preferUnplugged: true,
    };
    pack(manifest, binary, system === 'win32' ? 'ripple.exe' : 'ripple', out);
    optionalDependencies[manifest.name] = version;
  }
  const launcher = { name, version, description, bin: { ripple: 'launcher.cjs' }, optionalDependencies };
  pack(launcher, path.join(here, 'launcher.cjs'), 'launcher.cjs', out);
}

try {
  main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
