// Started by a wrapper such as `dotenv` or `c8`: runs the command that a JSON file describes, and ends as that does.
'use strict';

const { spawn } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { constants } = require('node:os');

/** @type {{ program: string, args: string[], folder: string }} */
const { program, args, folder } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const child = spawn(program, args, { cwd: folder, stdio: 'inherit', shell: program.endsWith('.cmd') });
// A wrapper such as `timeout` may signal this process alone.
process.on('SIGTERM', () => child.kill());
child.on('exit', (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : (status ?? 1)));
