// Takes the files of programs on stdin, and prints them as they are run, with source maps.
import { readFileSync } from 'node:fs';
import { javascript } from './run.mjs';

/** @type {import('./run.mjs').Files[]} */
const programs = JSON.parse(readFileSync(0, 'utf8'));
const compiled = programs.map((files) => Object.fromEntries(Object.keys(files).map((path) => [path, javascript(files, path)])));
process.stdout.write(JSON.stringify(compiled));
