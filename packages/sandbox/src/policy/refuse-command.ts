import { TrialFault } from '@evalq/core';
import type { CommandResult, Program } from '../sandbox.ts';

/** Linux starts no program with an argument, or a `NAME=value`, of this many bytes. */
const MAX_WORD_BYTES = 128 * 1024;
const MAX_COMMAND_BYTES = 1024 * 1024;

/** The result of a command that no system could start; undefined for any other. */
export function refuseCommand({ argv, env = {} }: Program): CommandResult | undefined {
  if (!argv[0]) return notStarted(127, 'the command names no program');
  const badName = Object.keys(env).find((name) => name === '' || name.includes('='));
  if (badName !== undefined) return notStarted(126, `${JSON.stringify(badName)} cannot name a variable`);
  const words = [...argv, ...Object.entries(env).map(([name, value]) => `${name}=${value}`)];
  if (words.some((word) => word.includes('\0')))
    return notStarted(126, 'an argument or variable holds a NUL character');
  const sizes = words.map((word) => Buffer.byteLength(word));
  if (sizes.some((size) => size >= MAX_WORD_BYTES))
    return notStarted(126, 'an argument or variable is 128 KiB or longer; pass it in a file');
  if (sizes.reduce((sum, size) => sum + size, 0) > MAX_COMMAND_BYTES)
    return notStarted(126, 'the arguments and variables come to more than 1 MiB; pass them in a file');
  return undefined;
}

export function checkProgram(program: Program): void {
  const refusal = refuseCommand(program);
  if (refusal) throw new TrialFault('setup', refusal.stderr.trim());
}

export function notStarted(exitCode: 126 | 127, reason: string): CommandResult {
  return { exitCode, stdout: '', stderr: `evalq: ${reason}\n`, timedOut: false, truncated: false };
}
