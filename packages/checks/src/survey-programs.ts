import type { Sandbox } from '@evalq/sandbox';
import type { Check, Grading } from './check.ts';
import type { CommandSpec } from './kinds/command.ts';
import { specsOf } from './members.ts';
import { saveHome } from './workspace/checks-home.ts';
import { namedPrograms } from './workspace/named-programs.ts';

/**
 * Call after `setup` and before the candidate. Gives the programs that command checks name and the image
 * lacks, and saves the home as `setup` left it for those checks.
 */
export async function surveyPrograms(
  checks: readonly Check[],
  sandbox: Sandbox,
  env: Grading['env'] = {},
): Promise<string[]> {
  const commands = checks.flatMap((check) => specsOf<CommandSpec>(check, 'command'));
  if (commands.length === 0) return [];
  const programs = [...new Set(commands.flatMap(({ run }) => namedPrograms(run)))];
  const found = await sandbox.findPrograms({ path: env.PATH || sandbox.searchPath, names: programs });
  await saveHome(sandbox);
  return programs.filter((program) => !found.has(program));
}
