import { judgesOf } from '@evalq/checks/judges';
import { type Case, type ModelRef, type RunSpec, type Target, userFor } from '@evalq/core';

/** The parts that models play in a trial. Each has its own tally. */
export type Role = 'candidate' | 'user' | 'judge';

/** Every model that a trial asks, the candidate's first. Lanes, prices, capabilities and the breaker go by this list. */
export function trialModels(
  run: Pick<RunSpec, 'judge'>,
  testCase: Case,
  target: Target,
): { role: Role; ref: ModelRef }[] {
  const user = userFor(testCase, target);
  return [
    ...(target.model ? [{ role: 'candidate' as const, ref: target.model }] : []),
    ...(user ? [{ role: 'user' as const, ref: user }] : []),
    ...allowedModels(target).map((ref) => ({ role: 'candidate' as const, ref })),
    ...judgesOf(run, target, testCase.checks).map((ref) => ({ role: 'judge' as const, ref })),
  ];
}

/** Those that an agent may ask beside its own. */
export function allowedModels(target: Target): ModelRef[] {
  return (target.kind === 'agent' && target.agent.allow_models) || [];
}
