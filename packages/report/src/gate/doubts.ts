import { caseKey, type GateSettings, isCounted } from '@evalq/core';
import { reportCase } from '../build/report-case.ts';
import { casesByTarget } from '../build/report-targets.ts';
import { isDecided, isPartial } from '../build/verdict.ts';
import { countOf } from '../numbers.ts';
import type { CaseReport, Report, TargetComparison } from '../report.ts';
import { compare } from './compare.ts';
import type { Match } from './match-baseline.ts';

export interface Doubt {
  /** The target's decided cases that have uncounted trials, on its own side or on `--baseline-target`'s. */
  cases: number;
  /** Its comparison, had those trials all gone against it. */
  worst: TargetComparison;
}

/**
 * By target. A case that failed its first trial is decided, so it is not incomplete; yet with a trial uncounted
 * it enters no rate. Without this, a cut run could pass a comparison because its failures were left out.
 */
export function doubtsOf(
  report: Report,
  matches: readonly Match[],
  gate: GateSettings,
  baseline?: Report,
): Map<string, Doubt> {
  const doubts = new Map<string, Doubt>();
  if (matches.length === 0 || !report.summary.partial) return doubts;
  const isReference = ({ target }: CaseReport) => target === gate.baseline_target;
  const weakReference = new Set(report.cases.filter(isReference).filter(isPartial).map(caseKey));
  const inDoubt = (result: CaseReport) =>
    isDecided(result) && (isPartial(result) || weakReference.has(caseKey(result)));
  const cases = report.cases.map((result) => {
    if (!isPartial(result)) return result;
    if (isReference(result)) return completed(result, 'pass');
    return isDecided(result) ? completed(result, 'fail') : result;
  });
  const casesOf = casesByTarget(report);
  for (const worst of compare({ ...report, cases }, matches, gate, baseline).targets) {
    doubts.set(worst.target, { cases: countOf(casesOf(worst.target), inDoubt), worst });
  }
  return doubts;
}

function completed(result: CaseReport, status: 'pass' | 'fail'): CaseReport {
  const trials = result.trials.map((trial) => (isCounted(trial) ? trial : { ...trial, status }));
  return reportCase(result, result.target, result.points_possible, trials);
}
