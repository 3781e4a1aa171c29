import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { SetupError } from './messages.mjs';

export function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The path of the first of these programs that is on PATH. */
export function findProgram(...names) {
  const directories = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names.flatMap((name) => directories.map((directory) => join(directory, name))).find(isExecutable);
}

const spawn = ([program, ...args], options) =>
  spawnSync(program, args, { encoding: 'utf8', maxBuffer: 256 * 1024 * 1024, ...options });

/** A program's output, or undefined where it is missing, fails or hangs. */
export function tryRun(argv, options) {
  const result = spawn(argv, { timeout: 20_000, ...options });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

/** Runs a program in silence and gives its output; a failure quotes the end of what it printed. */
export function run(argv, options) {
  const result = spawn(argv, options);
  if (result.status === 0) return result.stdout.trim();
  const printed = `${result.stdout ?? ''}${result.stderr ?? ''}` || (result.error?.message ?? '');
  throw new SetupError(`\`${argv.join(' ')}\` failed:\n${lastLines(printed)}`);
}

export function lastLines(text) {
  return text.trimEnd().split('\n').slice(-25).join('\n').replace(/^/gm, '  ');
}
