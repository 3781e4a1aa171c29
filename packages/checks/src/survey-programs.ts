import type { Sandbox } from '@evalq/sandbox';
import type { Check, Grading } from './check.ts';
import type { CommandSpec } from './kinds/command.ts';
import { specsOf } from './members.ts';
import { MAX_SAVED_HOME_BYTES, PRINT_HOME, saveHome } from './workspace/checks-home.ts';
import { namedPrograms } from './workspace/named-programs.ts';

const TIMEOUT_MS = 60_000;

const PRINT_MISSING = `(
  [ -z "$1" ] || PATH=$1
  shift
  for program; do command -v "$program" >/dev/null || printf '%s ' "$program"; done
); echo`;

/**
 * Call after `setup` and before the candidate. Gives the programs that command checks name and the image
 * lacks, and saves the home as `setup` left it for those checks, both in one command.
 */
export async function surveyPrograms(
  checks: readonly Check[],
  sandbox: Sandbox,
  env: Grading['env'] = {},
): Promise<string[]> {
  const commands = checks.flatMap((check) => specsOf<CommandSpec>(check, 'command'));
  if (commands.length === 0) return [];
  const programs = [...new Set(commands.flatMap(({ run }) => namedPrograms(run)))];
  const { stdout, truncated, timedOut } = await sandbox.run({
    argv: ['/bin/sh', '-c', PRINT_MISSING + PRINT_HOME, 'sh', env.PATH ?? '', ...programs],
    timeoutMs: TIMEOUT_MS,
    maxOutputBytes: 2 * MAX_SAVED_HOME_BYTES,
  });
  const [missing = ''] = stdout.split('\n', 1);
  await saveHome(sandbox, stdout.slice(missing.length), !truncated && !timedOut);
  return programs.filter((program) => missing.split(' ').includes(program));
}
