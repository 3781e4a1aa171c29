import { type Grading, surveyPrograms } from '@evalq/checks';
import { type Case, clip, formatDuration, imageFor, TrialFault, tail } from '@evalq/core';
import type { Archive, ReadBlob, Sandbox, SandboxFile } from '@evalq/sandbox';
import { canChangeWorkspace } from '../grading/fingerprints.ts';
import type { TrialInput, TrialServices } from '../trial.ts';
import { pinSetupPrograms } from './pin-setup-programs.ts';

/** How long a trial may wait for money and rate limits, on top of its own time, before it counts as lost. */
export const WAITING_ALLOWANCE_MS = 24 * 3_600_000;

const MAX_SNAPSHOT_BYTES = 64 << 20;

export function openSandbox(
  { run, case: testCase, target, trialId }: TrialInput,
  { engine, readBlob }: TrialServices,
  signal: AbortSignal,
): Promise<Sandbox> {
  if (!engine) throw new TrialFault('harness', 'this trial needs a sandbox, and its worker has no engine');
  const setupMs = testCase.setup_timeout_ms * (testCase.setup?.length ?? 0);
  const spec = {
    runId: run.run_id,
    trialId,
    image: imageFor(testCase, target),
    readBlob,
    resources: testCase.resources ?? {},
    network: testCase.network !== 'none',
    gateway: target.kind === 'agent' && target.model !== undefined,
    keep: run.keep,
    deadline: Date.now() + setupMs + testCase.timeout_ms + WAITING_ALLOWANCE_MS,
  };
  return engine.open(spec, signal);
}

/** The sandbox, with what its checks must know of it from before the candidate ran. */
export type GradingWorkspace = Required<Pick<Grading, 'sandbox' | 'env' | 'missingPrograms'>>;

export async function prepareWorkspace(
  sandbox: Sandbox,
  testCase: Case,
  readBlob: ReadBlob,
): Promise<GradingWorkspace> {
  if (testCase.fixture) await sandbox.unpack('workspace', await readBlob(testCase.fixture));
  await placeInWorkspace(sandbox, testCase.files);
  for (const line of testCase.setup ?? []) await runSetupCommand(sandbox, line, testCase);
  if (testCase.network === 'setup') await sandbox.cutNetwork();
  const missingPrograms = await surveyPrograms(testCase.checks, sandbox, testCase.env);
  return { sandbox, missingPrograms, env: (await pinSetupPrograms(sandbox, testCase)) ?? {} };
}

/** In this order, so that nothing of the candidate's can see or change a grade file. Gives the snapshot, if any. */
export async function sealWorkspace(
  sandbox: Sandbox,
  { run, case: testCase, target }: TrialInput,
): Promise<Archive | undefined> {
  await sandbox.killProcesses();
  const isKept = run.snapshot && !run.redact && canChangeWorkspace(testCase, target);
  const snapshot = isKept ? await sandbox.snapshot(MAX_SNAPSHOT_BYTES) : undefined;
  await placeInWorkspace(sandbox, testCase.grade_files);
  return snapshot;
}

/** Setup runs again, since what it installs outside the workspace is in no snapshot. */
export async function restoreWorkspace(
  sandbox: Sandbox,
  testCase: Case,
  snapshot: Buffer | undefined,
  readBlob: ReadBlob,
): Promise<GradingWorkspace> {
  const workspace = await prepareWorkspace(sandbox, testCase, readBlob);
  await sandbox.killProcesses();
  if (snapshot) await sandbox.restore(snapshot);
  await placeInWorkspace(sandbox, testCase.grade_files);
  return workspace;
}

async function placeInWorkspace(sandbox: Sandbox, contents: Record<string, string> = {}): Promise<void> {
  const files: SandboxFile[] = Object.entries(contents).map(([path, content]) => ({ path, content }));
  if (files.length > 0) await sandbox.place('workspace', files);
}

async function runSetupCommand(sandbox: Sandbox, line: string, testCase: Case): Promise<void> {
  const timeoutMs = testCase.setup_timeout_ms;
  const result = await sandbox.run({ argv: ['sh', '-c', line], env: testCase.env, timeoutMs });
  if (result.exitCode === 0 && !result.timedOut) return;

  let what = `exited with ${result.exitCode}`;
  if (result.exitCode === 127) what += ' (is the program in the image? See image: and --image)';
  if (result.exhausted) what = `ran into the ${result.exhausted} limit (raise it under resources:)`;
  if (result.timedOut) what = `took more than ${formatDuration(timeoutMs)} (raise setup_timeout)`;
  const output = tail(`${result.stdout}${result.stderr}`.trim(), 1000);
  throw new TrialFault('setup', `setup command \`${clip(line, 200)}\` ${what}${output && `: ${output}`}`);
}
