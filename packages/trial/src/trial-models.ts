import { judgesOf } from '@evalq/checks/judges';
import type { Case, ModelRef, RunSpec, Target } from '@evalq/core';

/** The parts that models play in a trial. Each has its own tally. */
export type Role = 'candidate' | 'judge';

/** Every model that a trial asks, the candidate's first. Lanes, prices, capabilities and the breaker go by this list. */
export function trialModels(
  run: Pick<RunSpec, 'judge'>,
  testCase: Case,
  target: Target,
): { role: Role; ref: ModelRef }[] {
  return [
    ...(target.model ? [{ role: 'candidate' as const, ref: target.model }] : []),
    ...judgesOf(run, target, testCase.checks).map((ref) => ({ role: 'judge' as const, ref })),
  ];
}
