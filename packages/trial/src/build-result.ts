import { clip, messageOf, TrialFault, type TrialResult, TrialSkipped } from '@evalq/core';
import { type Attempt, candidateCost } from './attempt.ts';
import { boundCalls, boundFinal, boundTranscript } from './bound-text.ts';

export type Verdict = Pick<
  TrialResult,
  'status' | 'score' | 'checks' | 'error' | 'error_source' | 'skip_reason'
>;

const MAX_ERROR_CHARS = 4000;

export function verdictOfError(error: unknown): Verdict {
  if (error instanceof TrialSkipped)
    return { status: 'skipped', score: 0, checks: [], skip_reason: error.reason };
  return {
    status: 'error',
    score: 0,
    checks: [],
    error: clip(messageOf(error), MAX_ERROR_CHARS),
    error_source: error instanceof TrialFault ? error.source : 'harness',
  };
}

export function buildResult(verdict: Verdict, attempt: Attempt): TrialResult {
  const { activity, model, judge, sandbox } = attempt;
  const usage = model?.tally ?? activity.claimed;
  const result: TrialResult = {
    ...verdict,
    duration_ms: Math.round(activity.ownMs),
    cost: usage?.cost ?? 0,
    judge_cost: judge?.tally.cost ?? 0,
    unconfirmed: (model?.tally.unconfirmed ?? 0) + (judge?.tally.unconfirmed ?? 0),
    turns: activity.turns ?? 0,
    input_tokens: usage?.inputTokens ?? 0,
    output_tokens: usage?.outputTokens ?? 0,
    tool_call_count: activity.toolCalls.length,
    tool_calls: boundCalls(activity.toolCalls),
    final: boundFinal(activity.final),
    transcript: boundTranscript(activity.transcript),
    sandbox: sandbox?.kind ?? 'none',
  };
  if (activity.cutShort) result.cut_short = activity.cutShort;
  if (activity.claimed) result.self_reported = true;
  if (candidateCost(attempt) === null || judge?.priced === false) result.unpriced = true;
  return result;
}
