import { gradeChecks, needsWorkspace, viewOf } from '@evalq/checks';
import { checkLabel } from '@evalq/checks/check-label';
import { judgeOf } from '@evalq/checks/judges';
import { scriptsOf } from '@evalq/checks/scripts/script-spec';
import {
  type Check,
  type CheckOutcome,
  type Evidence,
  excerpt,
  FORMAT,
  type Money,
  type StoredGrading,
  type StoredOutcome,
} from '@evalq/core';
import type { Attempt } from '../attempt.ts';
import type { Ending } from '../blame.ts';
import type { GradingWorkspace } from '../setup/workspace.ts';
import { canChangeWorkspace, fingerprintChecks, type GradedCheck } from './fingerprints.ts';

const MAX_OUTPUT_CHARS = 64_000;

/** Grades one trial, and keeps each check's outcome as it comes, so that an interruption loses none. */
export class Grader {
  private readonly checks: Map<Check, GradedCheck>;
  private readonly fingerprint: string;
  private readonly outcomes = new Map<Check, StoredOutcome>();
  private judgeCostSoFar: Money = 0;
  private started = false;
  private mayAskJudge = true;

  constructor(private readonly attempt: Attempt) {
    const { run, case: testCase, target } = attempt.input;
    ({ checks: this.checks, fingerprint: this.fingerprint } = fingerprintChecks(run, testCase, target));
  }

  /**
   * Takes over the outcomes of the checks that have not changed, and gives what their judges cost. A judge or a
   * script that failed is asked again, unless the trial has its verdict and none of its checks changed.
   */
  adopt(stored: StoredGrading, hasVerdict: boolean): Money {
    this.mayAskJudge = !(hasVerdict && stored.fingerprint === this.fingerprint);
    const canRetry = ({ doubt }: CheckOutcome) => doubt?.source === 'judge' || doubt?.source === 'grader';
    const usable = stored.outcomes.filter((outcome) => !(this.mayAskJudge && canRetry(outcome)));
    const byFingerprint = new Map(usable.map((outcome) => [outcome.fingerprint, outcome]));
    for (const [leaf, { fingerprint, index }] of this.checks) {
      const outcome = byFingerprint.get(fingerprint);
      if (outcome) this.outcomes.set(leaf, { ...outcome, check: index });
    }
    return [...this.outcomes.values()].reduce((sum, { judge_cost = 0 }) => sum + judge_cost, 0);
  }

  /** Whether a file or command check has no outcome yet. */
  get needsWorkspace(): boolean {
    return [...this.checks.keys()].some((leaf) => needsWorkspace(leaf) && !this.outcomes.has(leaf));
  }

  /** Whether the checks that are left can run once the trial's own sandbox is gone. */
  canFinishWith(snapshot: Buffer | undefined): boolean {
    const { case: testCase, target } = this.attempt.input;
    return !this.needsWorkspace || snapshot !== undefined || !canChangeWorkspace(testCase, target);
  }

  /** Whether a script broke that could only run again on a snapshot. */
  get failedInWorkspace(): boolean {
    return [...this.outcomes].some(([leaf, { doubt }]) => doubt?.source === 'grader' && needsWorkspace(leaf));
  }

  /** Call before the candidate, so that no answer is bought for a script that cannot run. */
  async verifyScripts(workspace?: GradingWorkspace): Promise<void> {
    const { input, services, signal } = this.attempt;
    for (const spec of scriptsOf(input.case.checks.filter(({ gate }) => gate !== false)))
      await services.graders?.verify(spec, signal, workspace?.missingPrograms);
  }

  get isUnchanged(): boolean {
    return !this.mayAskJudge;
  }

  /** `checks` are some of the case's: those of one step. */
  grade(
    evidence: Evidence,
    workspace?: GradingWorkspace,
    checks = this.attempt.input.case.checks,
  ): Promise<Ending> {
    const { attempt } = this;
    const { run, target } = attempt.input;
    this.started = true;
    return gradeChecks(checks, {
      evidence: viewOf(evidence),
      ...(workspace ?? { env: {}, missingPrograms: [] }),
      openJudge: (leaf) =>
        this.mayAskJudge ? attempt.openModel('judge', judgeOf(run, target, leaf)) : undefined,
      outcomes: { get: (leaf) => this.outcomes.get(leaf), set: (leaf, outcome) => this.keep(leaf, outcome) },
      onCheck: (leaf) => attempt.services.progress.enter('grading', () => checkLabel(leaf, 0, false)),
      graders: attempt.services.graders,
      row: attempt.input.case.row,
      redact: run.redact,
      signal: attempt.signal,
    });
  }

  metricsOf(checks: readonly Check[]): Record<string, number> {
    return Object.assign({}, ...checks.map((check) => this.outcomes.get(check)?.metrics));
  }

  /** Undefined where the candidate did not finish, or the workspace went before its checks had run. */
  grading(): StoredGrading | undefined {
    if (!this.started || (this.needsWorkspace && !this.attempt.input.case.steps)) return undefined;
    return this.gradingSoFar();
  }

  gradingSoFar(): StoredGrading {
    const outcomes = [...this.checks.keys()].flatMap((leaf) => this.outcomes.get(leaf) ?? []);
    return { schema: FORMAT, fingerprint: this.fingerprint, outcomes };
  }

  private keep(leaf: Check, outcome: CheckOutcome): void {
    const graded = this.checks.get(leaf);
    if (!graded) return;
    const judge_cost = (this.attempt.usage('judge')?.cost ?? 0) - this.judgeCostSoFar;
    this.judgeCostSoFar += judge_cost;
    const { fingerprint, index: check } = graded;
    const output = outcome.output && excerpt(outcome.output, MAX_OUTPUT_CHARS);
    this.outcomes.set(leaf, {
      ...outcome,
      output,
      fingerprint,
      check,
      ...(judge_cost > 0 && { judge_cost }),
    });
  }
}
