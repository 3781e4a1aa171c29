import { judgesOf } from '@evalq/checks/judges';
import { isCounted, modelName, TrialFault, type TrialRecord, type TrialResult } from '@evalq/core';
import { Attempt } from './attempt.ts';
import { gradeFromEvidence } from './grading/grade-again.ts';
import { Grader } from './grading/grader.ts';
import type { StoredTrial, TrialInput, TrialOutput, TrialServices } from './trial.ts';

/**
 * Grades a stored trial by the case's checks as they are now, and never asks the candidate. A trial that cannot be
 * graded, such as one that timed out, keeps its result. Rejects only with `AttemptAbandoned`.
 */
export async function regradeTrial(
  input: TrialInput,
  { record, ...contents }: StoredTrial,
  services: TrialServices,
  signal: AbortSignal,
): Promise<TrialOutput> {
  const { evidence, grading, snapshot } = contents;
  const carried = carriedResult(record, input);
  if (!evidence || !grading || input.case.steps) return { result: carried, ...contents };

  const attempt = new Attempt(input, services, signal);
  services.progress.follow(evidence.messages);
  const grader = new Grader(attempt);
  const keptJudgeCost = grader.adopt(grading, isCounted(record));
  const ending = await attempt.run(async () => {
    if (evidence.truncated && !grader.isUnchanged) {
      throw new TrialFault(
        'setup',
        'its evidence was too large to store whole, so it cannot be graded again',
      );
    }
    if (!grader.canFinishWith(snapshot)) {
      const why = record.snapshot_problem ?? 'the run had no --snapshot';
      throw new TrialFault('setup', `a changed check needs the workspace, which was not kept: ${why}`);
    }
    return gradeFromEvidence(attempt, grader, evidence, snapshot);
  });

  const { error, error_source, skip_reason, unpriced, ...figures } = carried;
  const judged = attempt.usage('judge');
  const result: TrialResult = {
    ...figures,
    ...ending,
    judge_cost: keptJudgeCost + (judged?.cost ?? 0),
    reused_cost: record.cost + (record.user_cost ?? 0) + keptJudgeCost,
    unconfirmed: judged?.unconfirmed ?? 0,
  };
  if (evidence.cost === null || hasUnpricedJudge(input)) result.unpriced = true;
  // If this grading broke off, the earlier one is kept, so that a later attempt can start from it.
  return { result, evidence, grading: grader.grading() ?? grading, snapshot, hitBug: attempt.hitBug };
}

/** The record's result, none of which this attempt pays for. */
function carriedResult(record: TrialRecord, { run }: TrialInput): TrialResult {
  const { schema, run_id, generation, key, target, n, attempt, finished_at, contents, ...result } = record;
  const reused_from = result.reused_from ?? (run_id === run.run_id ? undefined : run_id);
  return {
    ...result,
    reused_from,
    reused_cost: result.cost + result.judge_cost + (result.user_cost ?? 0),
    unconfirmed: 0,
  };
}

function hasUnpricedJudge({ run, case: testCase, target }: TrialInput): boolean {
  return judgesOf(run, target, testCase.checks).some((judge) => !Object.hasOwn(run.prices, modelName(judge)));
}
