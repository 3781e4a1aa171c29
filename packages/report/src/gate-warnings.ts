import { plural } from '@evalq/core';
import type { GateSettings } from '@evalq/suite/manifest';
import { someOf } from './format.ts';
import type { Match } from './match-baseline.ts';
import { countOf } from './numbers.ts';
import type { Report } from './report.ts';
import { casesByTarget } from './report-targets.ts';
import { casesNeeded } from './stats/significance.ts';
import { isFullyCounted, isRunnable } from './verdict.ts';

/** What weakens the gate's answer without deciding it. */
export function gateWarnings(
  report: Report,
  matches: readonly Match[],
  gate: GateSettings,
  baseline?: Report,
) {
  const { comparison } = report;
  if (!comparison) return withoutBaseline(report, gate);
  const baselineCases = casesByTarget(baseline ?? report);
  const warnings = comparison.unmatched_targets.map(
    (name) => `${name}: not in the baseline, so not compared`,
  );
  for (const { target, baseline: other } of matches) {
    const cases = baselineCases(other.name).filter(isRunnable);
    const partial = cases.length - countOf(cases, isFullyCounted);
    const couldFall = countOf(cases, ({ passed_trials }) => passed_trials > 0);
    if (target.kind !== other.kind) {
      warnings.push(
        `${target.name} (${target.kind}) is compared with a different kind of candidate, ${other.name} (${other.kind})`,
      );
    }
    if (partial > 0) {
      warnings.push(
        `baseline ${other.name}: ${plural(partial, 'case')} with uncounted trials, left out of the rates`,
      );
    }
    if (gate.mode === 'significant' && couldFall < casesNeeded(matches.length)) {
      warnings.push(
        `baseline ${other.name}: passed a trial in only ${plural(couldFall, 'case')}, too few for a significant fall`,
      );
    }
  }
  if (comparison.changed.length > 0) {
    warnings.push(`definition changed since the baseline: ${someOf(comparison.changed, 5)}`);
  }
  return [...new Set(warnings)];
}

function withoutBaseline({ schedule }: Report, gate: GateSettings): string[] {
  if (schedule !== undefined) return ['no earlier run of this schedule was compared with this one'];
  const idle = gate.max_regressions !== undefined || gate.tolerance !== undefined;
  return idle ? ['--max-regressions and --tolerance do nothing without a baseline'] : [];
}
