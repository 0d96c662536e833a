// Runs Jest's own command line on the job's files.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const { confirm, readJob, recorder, runInProcess, showJestConfig } = require('./job.cjs');

const job = readJob();

/**
 * The options that make Jest confirm each file and leave its reporters alone.
 * @param {string | undefined} sequencer The one that Jest would use. Before version 24.7 there is none.
 * @returns {string[]}
 */
function confirmingOptions(sequencer) {
  if (sequencer) {
    process.env.RIPPLE_JEST_SEQUENCER = sequencer;
    return [`--testSequencer=${path.join(__dirname, 'jest-sequencer.cjs')}`];
  }
  const report = path.join(__dirname, 'jest.json');
  process.on('exit', () => {
    if (!fs.existsSync(report)) return;
    /** @type {{ testResults: { name: string }[] }} */
    const { testResults } = JSON.parse(fs.readFileSync(report, 'utf8'));
    confirm(testResults.map((result) => result.name));
  });
  return ['--json', `--outputFile=${report}`];
}

// A configuration may print too, so the output as a whole need not be JSON.
const shown = showJestConfig(job);
const sequencer = JSON.parse(/^ {4}"testSequencer": (".*"),?$/m.exec(shown)?.[1] ?? '""');
if (/^ {4}"testNamePattern": "[^"]/m.test(shown)) job.files.forEach((file) => recorder?.doubt(file, 'filtered'));
const args = job.args.filter((arg, at) => !/^--testSequencer(=|$)/.test(arg) && job.args[at - 1] !== '--testSequencer');
// Some of the tests cannot cover what all of them do.
if (!job.isWhole && !args.some((arg) => /^--coverage-?threshold/i.test(arg))) args.push('--coverageThreshold={}');
runInProcess(job.bin, [...args, ...confirmingOptions(sequencer), '--runTestsByPath', ...job.files]);
