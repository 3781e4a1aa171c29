#!/usr/bin/env node
// The CLI under test: the real OpenSpec, plus typed changes and `apply`, which exits 2 on an unarchived blocker.
import { appendFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Refusal } from './change.js';
import { init, STEPS } from './commands.js';
import { upstream } from './upstream.js';

// The others start programs or write outside the project, which would be a way out of the jail.
const PASSED_ON = 'list show validate status instructions templates schemas context doctor --version'.split(
  ' ',
);

const USAGE = [
  ...Object.values(STEPS).map((step) => `openspec ${step.usage}`),
  `openspec ${PASSED_ON.join('|')} ...`,
].join('\n');

/** The journal lies outside the workspace, so the rubric can tell what the CLI did from files that only look so. */
function note(entry) {
  if (process.env.OPENSPEC_JOURNAL)
    appendFileSync(process.env.OPENSPEC_JOURNAL, `${JSON.stringify(entry)}\n`);
}

function exitCodeOf(action) {
  try {
    return action();
  } catch (error) {
    console.error(error.message);
    return error.exitCode ?? 1;
  }
}

function step(command, args) {
  const { usage, options, run } = STEPS[command];
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const names = command === 'new' && positionals[0] === 'change' ? positionals.slice(1) : positionals;
  const [change = values.change, extra] = names;
  if (!change || extra) throw new Refusal(`Usage: openspec ${usage}`);
  const exitCode = exitCodeOf(() => run(change, values));
  note({ command, change, type: values.type ?? values.schema, exitCode });
  return exitCode;
}

function main([command = 'help', ...args]) {
  if (PASSED_ON.includes(command)) return upstream([command, ...args]);
  if ([command, ...args].some((arg) => arg === '--help' || arg === '-h') || command === 'help') {
    console.log(USAGE);
    return 0;
  }
  if (command === 'init') return init(args);
  if (Object.hasOwn(STEPS, command)) return step(command, args);
  throw new Refusal(`"${command}" is not available in this project. Use:\n${USAGE}`);
}

process.exitCode = exitCodeOf(() => main(process.argv.slice(2)));
