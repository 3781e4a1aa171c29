import { checkLabel } from '@evalq/checks/check-label';
import { needsJudge, needsWorkspace } from '@evalq/checks/needs';
import { scriptsOf } from '@evalq/checks/scripts/script-spec';
import {
  awaitsJudge,
  type Case,
  caseKey,
  inputFingerprint,
  isCounted,
  type Manifest,
  plural,
  someOf,
  type Target,
  type TrialRecord,
  UsageError,
} from '@evalq/core';
import { needsSandbox } from '@evalq/suite/needs-sandbox';
import { canChangeWorkspace, fingerprintChecks } from '@evalq/trial/grading/fingerprints';
import type { Context } from '../context.ts';
import type { Reuse } from '../prepare/lanes.ts';
import type { EarlierRun } from './earlier-run.ts';

/** Why a case's trials cannot be graded from what was stored, with the cases of each kind. */
interface Obstacles {
  inputs: Set<string>;
  workspace: Set<string>;
  truncated: Set<string>;
}

/**
 * Decides which trials start from the earlier run's evidence. A regrade takes every one, and is refused if it
 * cannot. `--reuse` takes those that it can, and leaves the rest to be run.
 */
export function planReuse(manifest: Manifest, earlier: EarlierRun, { emit }: Context) {
  const obstacles: Obstacles = { inputs: new Set(), workspace: new Set(), truncated: new Set() };
  const plans = new Map<Target, Map<Case, Reuse>>();
  let [reused, total] = [0, 0];
  for (const target of manifest.targets) {
    const ofTarget = new Map<Case, Reuse>();
    plans.set(target, ofTarget);
    for (const testCase of manifest.cases.filter(({ skip }) => skip === undefined)) {
      const reuse = planCase(manifest, testCase, target, earlier, obstacles);
      if (reuse) ofTarget.set(testCase, reuse);
      reused += reuse?.trials.length ?? 0;
      total += testCase.trials;
    }
  }

  const id = earlier.manifest.run_id;
  if (manifest.regraded_from) refuseRegrade(id, obstacles);
  else emit({ type: 'notice', message: `Reusing ${reused} of ${plural(total, 'trial')} from run ${id}.` });
  const outcome = manifest.regraded_from ? 'they will not count' : 'they are run again';
  const warnings = [
    [obstacles.workspace, 'a changed check needs a workspace that was not kept'],
    [obstacles.truncated, 'some trials were too large to store whole, and their checks changed'],
  ] as const;
  for (const [names, why] of warnings) {
    if (names.size > 0) emit({ type: 'warning', message: `${someOf([...names])}: ${why}, so ${outcome}` });
  }
  return (testCase: Case, target: Target) => plans.get(target)?.get(testCase);
}

function planCase(
  manifest: Manifest,
  testCase: Case,
  target: Target,
  earlier: EarlierRun,
  obstacles: Obstacles,
): Reuse | undefined {
  const key = caseKey(testCase);
  const isRegrade = manifest.regraded_from !== undefined;
  const oldCase = earlier.cases.get(key);
  const oldTarget = earlier.manifest.targets.find(({ name }) => name === target.name);
  if (!oldCase || !oldTarget) return undefined;
  if (inputFingerprint(testCase, target) !== inputFingerprint(oldCase, oldTarget)) {
    obstacles.inputs.add(key);
    return undefined;
  }
  const isolationChanged = (manifest.sandbox === 'process') !== (earlier.manifest.sandbox === 'process');
  if (!isRegrade && isolationChanged && needsSandbox({ sandbox: 'auto' }, testCase, target)) return undefined;

  const now = fingerprintChecks(manifest, testCase, target);
  const before = fingerprintChecks(earlier.manifest, oldCase, oldTarget);
  // A step's score decides whether the later steps run, so any change of grading could change what the candidate did.
  if (testCase.steps && now.fingerprint !== before.fingerprint) {
    obstacles.inputs.add(key);
    return undefined;
  }
  const known = new Set([...before.checks.values()].map(({ fingerprint }) => fingerprint));
  const changedInWorkspace = [...now.checks].filter(
    ([leaf, { fingerprint }]) => needsWorkspace(leaf) && !known.has(fingerprint),
  );
  const needsSnapshot = changedInWorkspace.length > 0 && canChangeWorkspace(testCase, target);
  const keepsVerdict = (record: TrialRecord) => isCounted(record) && now.fingerprint === before.fingerprint;

  const reuse: Reuse = { trials: [], judge: false, workspace: false, scripts: false };
  for (let n = 1; n <= testCase.trials; n++) {
    const record = earlier.reader.recordToRegrade({ key, target: target.name, n });
    if (!isRegrade && !(record && (isCounted(record) || awaitsJudge(record)))) continue;
    if (record?.contents?.grading && !keepsVerdict(record)) {
      if (needsSnapshot && !record.contents.snapshot) {
        const labels = changedInWorkspace.map(([leaf, { index }]) =>
          checkLabel(leaf, index + 1, manifest.redact),
        );
        const problem = record.snapshot_problem ? `; ${record.snapshot_problem}` : '';
        obstacles.workspace.add(`${key} (${labels.join(', ')}${problem})`);
        continue;
      }
      if (record.truncated) obstacles.truncated.add(key);
      if (record.truncated && !isRegrade) continue;
      reuse.judge ||= testCase.checks.some(needsJudge);
      reuse.scripts = true;
      // A regrade that broke off may not have run the checks that its manifest names.
      const isBehind = record.reused_from && !isCounted(record) && testCase.checks.some(needsWorkspace);
      reuse.workspace ||= changedInWorkspace.length > 0 || Boolean(isBehind);
      reuse.workspace ||= scriptsOf(testCase.checks).some(({ workspace }) => workspace) && !isCounted(record);
    }
    reuse.trials.push(n);
  }
  return reuse;
}

function refuseRegrade(id: string, { inputs, workspace }: Obstacles): void {
  const problems = [
    inputs.size > 0 &&
      `What the candidate sees has changed in ${someOf([...inputs], 10)}, so the stored answers are to another question.`,
    workspace.size > 0 &&
      `A changed check needs a workspace that was not kept, in ${someOf([...workspace], 10)}. --snapshot keeps those that it can.`,
  ].filter(Boolean);
  if (problems.length === 0) return;
  throw new UsageError(
    `Run ${id} cannot be regraded. ${problems.join(' ')} Undo the change, choose other cases with --filter, ` +
      `or run only those again with --reuse ${id}.`,
  );
}
