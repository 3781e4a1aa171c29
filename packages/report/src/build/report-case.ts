import { isCounted } from '@evalq/core';
import { costOf, countOf, meanOf, ratio, roundOff } from '../numbers.ts';
import type { CaseReport, TrialReport } from '../report.ts';
import { caseVerdict } from './verdict.ts';

export type CaseIdentity = Pick<CaseReport, 'suite' | 'id' | 'mode' | 'pass_policy' | 'fingerprint'>;

/** Reduces one target's trials of a case to its verdict. `weight` is that of all its checks. */
export function reportCase(
  identity: CaseIdentity,
  target: string,
  weight: number,
  trials: TrialReport[],
): CaseReport {
  const counted = trials.filter(isCounted);
  const passes = countOf(counted, ({ status }) => status === 'pass');
  const meanScore = meanOf(counted, ({ score }) => score);
  return {
    suite: identity.suite,
    id: identity.id,
    target,
    fingerprint: identity.fingerprint,
    mode: identity.mode,
    status: caseVerdict(identity.pass_policy, trials),
    pass_policy: identity.pass_policy,
    pass_rate: ratio(passes, counted.length),
    pass_at_k: passes > 0,
    pass_hat_k: passes > 0 && passes === trials.length,
    flaky: passes > 0 && passes < counted.length,
    mean_score: meanScore,
    points: roundOff((meanScore ?? 0) * weight),
    points_possible: roundOff(weight),
    planned_trials: trials.length,
    counted_trials: counted.length,
    passed_trials: passes,
    cost_usd: costOf(trials, ({ cost_usd }) => cost_usd),
    judge_cost_usd: costOf(trials, ({ judge_cost_usd }) => judge_cost_usd),
    trials,
  };
}
