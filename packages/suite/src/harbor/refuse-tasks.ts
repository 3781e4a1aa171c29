import { type Case, caseKey, clip, formatCount, plural, printable, someOf, UsageError } from '@evalq/core';

const MAX_CAUSES = 50;
const MAX_NAMES = 20;

/**
 * A benchmark's score means little if tasks drop out unseen, so any refused task among the chosen cases stops the
 * run. With `skip` they are listed as skipped, and this gives the warning that says so.
 */
export function refuseTasks(
  cases: readonly Case[],
  refusals: ReadonlyMap<string, string[]> | undefined,
  skip = false,
): string[] {
  const refused = cases.map(caseKey).filter((key) => refusals?.has(key));
  if (refused.length === 0) return [];
  const byCause = new Map<string, string[]>();
  for (const key of refused) {
    for (const cause of refusals?.get(key) ?? []) byCause.set(cause, [...(byCause.get(cause) ?? []), key]);
  }
  const lines = [...byCause]
    .slice(0, MAX_CAUSES)
    .map(
      ([cause, keys]) =>
        `  ${printable(`${someOf(keys, MAX_NAMES)}: ${clip(cause, 500)}`).replaceAll('\n', '\\n')}`,
    );
  if (byCause.size > MAX_CAUSES) lines.push(`  and ${plural(byCause.size - MAX_CAUSES, 'other cause')}`);
  const others = cases.length - refused.length;
  const head = `${formatCount(refused.length)} of ${plural(cases.length, 'case')} cannot run in evalq`;
  if (skip && others > 0) return [[`${head}, and will be skipped:`, ...lines].join('\n')];
  const remedy = `--skip-unsupported runs the other ${formatCount(others)}, and \`evalq list\` gives each task's reasons.`;
  throw new UsageError([`${head}:`, ...lines, ...(others > 0 ? [remedy] : [])].join('\n'));
}
