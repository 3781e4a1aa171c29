import { caseKey, type Manifest } from '@evalq/core';
import { casesByTarget } from '../build/report-targets.ts';
import { isFullyCounted } from '../build/verdict.ts';
import type { Report } from '../report.ts';
import { detectableFall } from '../stats/power.ts';
import { groupsByKey, matchBaseline } from './match-baseline.ts';

export type DetectableFalls = ReturnType<typeof detectableFalls>;

/** For each gated target, what the significant gate could find in a planned run, and in larger ones. */
export function detectableFalls(
  { cases, targets, gate }: Pick<Manifest, 'cases' | 'targets' | 'gate'>,
  baseline: Report,
) {
  const runnable = cases.filter(({ skip }) => skip === undefined);
  const planned = new Map(runnable.map((testCase) => [caseKey(testCase), testCase]));
  const identities = targets.map(({ name, kind }) => ({ name, kind }));
  const matches = matchBaseline({ targets: identities, groups: groupsByKey(runnable) }, gate, baseline);
  const { measure = 'pass' } = gate;
  const casesOf = casesByTarget(baseline);
  return matches.map((match) => {
    const common = casesOf(match.baseline.name).flatMap((result) => {
      const now = planned.get(caseKey(result));
      if (!now || !isFullyCounted(result)) return [];
      return { ...result, group: now.group, shared: Math.min(now.trials, result.counted_trials) };
    });
    const fall = (timesCases: number, timesTrials: number) =>
      detectableFall(common, { measure, tests: matches.length, timesCases, timesTrials });
    return {
      target: match.target.name,
      measure,
      cases: common.length,
      fall: fall(1, 1),
      with_2x_cases: fall(2, 1),
      with_4x_cases: fall(4, 1),
      with_2x_trials: fall(1, 2),
      with_4x_trials: fall(1, 4),
      single_trials: common.some(({ counted_trials }) => counted_trials === 1),
    };
  });
}
