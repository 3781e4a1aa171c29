import { gradeChecks, needsJudge, surveyPrograms } from '@evalq/checks';
import { AttemptAbandoned, judgeFor, type TrialResult } from '@evalq/core';
import { needsSandbox } from '@evalq/suite/needs-sandbox';
import { newActivity } from './activity.ts';
import { type Attempt, evidenceOf } from './attempt.ts';
import { buildResult, type Verdict, verdictOfError } from './build-result.ts';
import { runCandidate } from './candidates/run-candidate.ts';
import { pinSetupPrograms } from './pin-setup-programs.ts';
import { systemPrompt } from './system-prompt.ts';
import type { TrialInput, TrialServices } from './trial.ts';
import { openSandbox, prepareWorkspace, sealWorkspace } from './workspace.ts';

/** Rejects only with `AttemptAbandoned`. Anything else that goes wrong becomes a result, with its costs. */
export async function runTrial(
  input: TrialInput,
  services: TrialServices,
  signal: AbortSignal,
): Promise<TrialResult> {
  const attempt: Attempt = { activity: newActivity() };
  const verdict = await runSteps(input, services, attempt, signal).catch((error: unknown) =>
    // Whatever fails while a trial is being stopped fails because of that.
    verdictOfError(signal.aborted ? signal.reason : error),
  );
  const closed = await attempt.sandbox?.close();
  if (signal.reason instanceof AttemptAbandoned) throw signal.reason;
  return { ...buildResult(verdict, attempt), ...closed };
}

async function runSteps(
  input: TrialInput,
  services: TrialServices,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<Verdict> {
  const { run, case: testCase, target } = input;
  const { readBlob } = services;
  signal.throwIfAborted();
  if (target.model) attempt.model = services.openModel(target.model, 'candidate');
  if (needsSandbox(run, testCase, target)) attempt.sandbox = await openSandbox(input, services, signal);
  const { sandbox, model, activity } = attempt;

  if (sandbox) await prepareWorkspace(sandbox, testCase, readBlob);
  const system = await systemPrompt(testCase, target, sandbox);
  const missingPrograms = sandbox ? await surveyPrograms(testCase.checks, sandbox, testCase.env) : [];
  const env = (sandbox ? await pinSetupPrograms(sandbox, testCase) : testCase.env) ?? {};

  await runCandidate({ ...input, system, sandbox, model, activity, readBlob, signal });
  if (sandbox) await sealWorkspace(sandbox, testCase);

  const judge = judgeFor(run, target);
  if (judge && testCase.checks.some(needsJudge)) attempt.judge = services.openModel(judge, 'judge');
  return gradeChecks(testCase.checks, {
    evidence: { ...evidenceOf(attempt), byAgent: target.kind === 'agent' },
    sandbox,
    env,
    missingPrograms,
    judge: attempt.judge,
    redact: run.redact,
    signal,
  });
}
