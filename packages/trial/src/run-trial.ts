import { type Case, isCounted, userFor, withTargetPrompt } from '@evalq/core';
import type { Archive } from '@evalq/sandbox';
import { needsSandbox } from '@evalq/suite/needs-sandbox';
import { AgentSecrets } from './agent/agent-secrets.ts';
import { Attempt } from './attempt.ts';
import { buildResult } from './build-result.ts';
import { EvidenceRecorder } from './candidates/evidence-recorder.ts';
import { runCandidate } from './candidates/run-candidate.ts';
import { canChangeWorkspace } from './grading/fingerprints.ts';
import { Grader } from './grading/grader.ts';
import { runSteps } from './run-steps.ts';
import { systemPrompt } from './setup/system-prompt.ts';
import { prepareWorkspace, sealWorkspace } from './setup/workspace.ts';
import { type KeptFiles, trackFiles } from './track-files.ts';
import type { TrialInput, TrialOutput, TrialServices } from './trial.ts';
import { allowedModels } from './trial-models.ts';
import { truncateEvidence } from './truncate-evidence.ts';

/** Rejects only with `AttemptAbandoned`. Anything else that goes wrong becomes a result, with its costs. */
export async function runTrial(
  input: TrialInput,
  services: TrialServices,
  signal: AbortSignal,
): Promise<TrialOutput> {
  const { run, case: testCase, target } = input;
  const attempt = new Attempt(input, services, signal);
  const recorder = new EvidenceRecorder(attempt);
  const grader = new Grader(attempt);
  let files: KeptFiles | undefined;
  let snapshot: Archive | undefined;

  const ending = await attempt.run(async () => {
    const model = attempt.openModel('candidate', target.model);
    const userModel = attempt.openModel('user', userFor(testCase, target));
    const secrets = new AgentSecrets(target, services.secrets);
    const otherModels = allowedModels(target).flatMap((ref) => attempt.openModel('candidate', ref) ?? []);
    const sandbox = needsSandbox(run, testCase, target) ? await attempt.openSandbox() : undefined;
    const workspace = sandbox && (await prepareWorkspace(sandbox, testCase, services));
    await grader.verifyScripts(workspace);
    const collectFiles = sandbox && (await trackFiles(sandbox, input));

    const play = async (played: Case, recorder: EvidenceRecorder) => {
      const { readBlob, functions, progress } = services;
      const system = await systemPrompt(played, target, sandbox);
      const context = {
        ...input,
        case: withTargetPrompt(played, target),
        system,
        sandbox,
        model,
        userModel,
        otherModels,
        recorder,
        readBlob,
        secrets,
        functions,
        progress,
        signal,
      };
      const evidence = await runCandidate(context).finally(async () => {
        files = secrets.hideInFiles(await collectFiles?.());
      });

      attempt.enter('grading');
      if (sandbox) snapshot = secrets.hideInSnapshot(await sealWorkspace(sandbox, context, readBlob));
      return grader.grade({ ...evidence, ...files }, workspace, played.checks);
    };
    return testCase.steps ? runSteps(attempt, recorder, grader, play) : play(testCase, recorder);
  });

  const evidence = { ...truncateEvidence(recorder.evidence()), ...files };
  const result = buildResult(ending, attempt, evidence, recorder.claimed);
  if (recorder.passedOver) result.candidate_error = recorder.passedOver;
  if (snapshot?.problem) result.snapshot_problem = snapshot.problem;
  // Steps cannot be graded later, nor a workspace that is gone, so such a trial with no verdict must run again.
  const isLost = grader.failedInWorkspace && !snapshot?.tar && canChangeWorkspace(testCase, target);
  const grading = (testCase.steps || isLost) && !isCounted(result) ? undefined : grader.grading();
  if (!run.snapshot && !grader.failedInWorkspace) snapshot = undefined;
  return { result, evidence, grading, snapshot: snapshot?.tar, hitBug: attempt.hitBug };
}
