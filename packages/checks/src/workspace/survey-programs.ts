import type { Sandbox } from '@evalq/sandbox';
import type { Check, Grading } from '../check.ts';
import { commandsOf } from '../members.ts';
import { saveHome } from './checks-home.ts';
import { namedPrograms } from './named-programs.ts';

/**
 * Call after `setup` and before the candidate. Gives the programs that command checks name and the image
 * lacks, and saves the home as `setup` left it for those checks.
 */
export async function surveyPrograms(
  checks: readonly Check[],
  sandbox: Sandbox,
  env: Grading['env'] = {},
): Promise<string[]> {
  const commands = commandsOf(checks);
  // Installing a program may be root's task.
  if (commands.length === 0 || sandbox.isRoot) return [];
  const programs = [...new Set(commands.flatMap(namedPrograms))];
  const found = await sandbox.findPrograms({ path: env.PATH || sandbox.searchPath, names: programs });
  await saveHome(sandbox);
  return programs.filter((program) => !found.has(program));
}
