import { clip, formatCount, plural, printable, someOf } from '@evalq/core';
import type { GatedReport, TargetReport } from '../report.ts';
import { caveats } from './caveats.ts';
import * as words from './words.ts';

const MOST_ITEMS = 5;
const LINE_CHARS = 240;

/** A finished run in a few plain lines, most important first. */
export function renderNotice(report: GatedReport): { title: string; lines: string[] } {
  const { run_id, schedule, suites, gate, comparison, targets, labels = {} } = report;
  const regressions = comparison?.regressions ?? [];
  const baseline = comparison?.baseline_run_id ? `run ${comparison.baseline_run_id}` : 'the baseline';
  const checkout = [labels.git_branch, labels.git_commit?.slice(0, 8)].filter(Boolean).join(' ');
  const lines = [
    `Open it: evalq view ${run_id}`,
    words.spend(report),
    ...firstFew(gate.failures),
    ...(regressions.length > 0 ? [`${plural(regressions.length, 'regression')} against ${baseline}:`] : []),
    ...firstFew(regressions.map((change) => `• ${words.change(change)}`)),
    ...firstFew(targets.map(targetLine)),
    ...firstFew([...caveats(report), ...gate.warnings]),
    [words.runFacts(report), checkout].filter(Boolean).join(' · '),
  ];
  return {
    title: oneLine(`${words.gateVerdict(gate, report)} · ${schedule ?? someOf(suites, 3)}`),
    lines: lines.map(oneLine),
  };
}

function targetLine({ name, summary, failures = [] }: TargetReport): string {
  const causes = failures
    .slice(0, 2)
    .map(({ cause, cases }) => `${clip(cause, 60)} (${plural(cases, 'case')})`);
  const failed = causes.length > 0 ? `; commonest causes: ${causes.join(', ')}` : '';
  return `${name}: ${words.passRate(summary)}, ${words.caseCounts(summary)}${failed}`;
}

function firstFew(lines: string[]): string[] {
  const rest = lines.length - MOST_ITEMS;
  return rest > 0 ? [...lines.slice(0, MOST_ITEMS), `… and ${formatCount(rest)} more`] : lines;
}

function oneLine(text: string): string {
  return clip(printable(text.replace(/\s+/g, ' ')), LINE_CHARS);
}
