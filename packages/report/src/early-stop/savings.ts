import { type Case, fromUsd, type Manifest, type RunOutcome, toUsd } from '@evalq/core';
import { sumOf, wholeCost } from '../numbers.ts';
import type { Report, TargetReport } from '../report.ts';

export function wasLeftOut({ stage = 0 }: Case, outcome: RunOutcome): boolean {
  return outcome.stop_reason === 'decided' && stage > (outcome.stage ?? 0);
}

/** What `--stop-early` left out; undefined if it did not end the run. */
export function savingsOf(
  { cases, stop_early }: Manifest,
  outcome: RunOutcome,
  targets: readonly TargetReport[],
): Report['stopped_early'] {
  const { stop_reason, stage = 1 } = outcome;
  if (stop_reason !== 'decided' || !stop_early) return undefined;
  const leftOut = cases.filter((testCase) => wasLeftOut(testCase, outcome));
  const trials = sumOf(leftOut, (testCase) => testCase.trials);
  const saved = sumOf(
    targets,
    ({ summary }) => ((wholeCost(summary) ?? Number.NaN) * trials) / summary.trials,
  );
  return {
    stage,
    stages: stop_early.shares.length,
    share: stop_early.shares[stage - 1] ?? 1,
    cases_not_run: leftOut.length,
    trials_not_run: trials * targets.length,
    saved_usd: Number.isFinite(saved) ? toUsd(fromUsd(saved)) : null,
  };
}
