import { leavesOf } from '@evalq/checks/members';
import { type Case, clip, formatDuration, isObject, TrialFault, tail } from '@evalq/core';
import type { Sandbox } from '@evalq/sandbox';
import type { TrialProgress } from '../progress.ts';

const RETRY = 'until /bin/sh -c "$1"; do sleep 0.2 2>/dev/null || sleep 1; done';
const OUTPUT_BYTES = 4096;

export async function waitUntilReady(
  sandbox: Sandbox,
  { ready = [], env }: Case,
  progress: TrialProgress,
): Promise<void> {
  for (const { run, timeout_ms: timeoutMs } of ready) {
    progress.enter('setup', `waiting until this succeeds: ${run}`);
    const argv = ['/bin/sh', '-c', `exec 2>&1; ${RETRY}`, 'sh', run];
    const { exitCode, timedOut, stdout } = await sandbox.run({
      argv,
      env,
      timeoutMs,
      maxOutputBytes: OUTPUT_BYTES,
    });
    if (exitCode === 0 && !timedOut) continue;
    const lastTry = tail(stdout.trim().split('\n').at(-1) ?? '', 500);
    throw new TrialFault(
      'setup',
      `the sandbox was not ready after ${formatDuration(timeoutMs)}: \`${clip(run, 200)}\` did not succeed${lastTry && ` (${lastTry})`}`,
    );
  }
}

/** A user that does not exist would fail every command, which must not count against the candidate. */
export async function checkUsers(sandbox: Sandbox, testCase: Case): Promise<void> {
  const ofChecks = testCase.checks.flatMap(leavesOf).map(({ spec }) => isObject(spec) && spec.user);
  for (const user of new Set([testCase.user, ...ofChecks])) {
    if (typeof user !== 'string') continue;
    const { exitCode, stderr } = await sandbox.run({
      argv: ['/bin/sh', '-c', ':'],
      user,
      timeoutMs: testCase.setup_timeout_ms,
    });
    if (exitCode !== 0)
      throw new TrialFault('setup', `commands cannot run as the user ${user}: ${tail(stderr.trim(), 500)}`);
  }
}
