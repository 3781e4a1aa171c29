import type { GateSettings } from '@evalq/core';
import { casesByTarget } from '../build/report-targets.ts';
import { isPartial } from '../build/verdict.ts';
import { pairCases } from '../gate/compare.ts';
import { coverageOf, matchBaseline } from '../gate/match-baseline.ts';
import { countOf } from '../numbers.ts';
import type { Report } from '../report.ts';
import { samplesOf } from '../stats/samples.ts';
import { casesNeeded } from '../stats/significance.ts';
import { crossesBoundary } from './boundaries.ts';

/** A minimum is about all the cases, so a part of them cannot settle it. */
export function hasMinimum({ min_pass_rate, min_score, min_check_rate }: GateSettings): boolean {
  return Boolean(min_pass_rate || min_score || min_check_rate);
}

/** Whether the stages that a report has are enough for this gate's verdict. */
export function settlesGate(report: Report, gate: GateSettings, baseline?: Report): boolean {
  if (!report.stopped_early || gate.mode !== 'significant' || hasMinimum(gate)) return false;
  const [casesNow, casesThen] = [casesByTarget(report), casesByTarget(baseline ?? report)];
  // Errors may fall on just the cases that would have failed.
  if (report.targets.some(({ name }) => countOf(casesNow(name), isPartial) > (gate.max_incomplete ?? 0)))
    return false;
  const family = matchBaseline(coverageOf(report), gate, baseline).map(
    (match) => pairCases(casesThen(match.baseline.name), casesNow(match.target.name)).counted,
  );
  const isEnough = family.every(
    (pairs) => samplesOf(pairs, ({ after }) => after.group).length >= casesNeeded(family.length),
  );
  return (
    family.length > 0 &&
    isEnough &&
    crossesBoundary(family, report.stopped_early.share, gate.measure ?? 'pass')
  );
}
