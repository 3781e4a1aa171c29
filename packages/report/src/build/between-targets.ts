import { rateChanges } from '../rates/rate-changes.ts';
import type { CaseReport, Report } from '../report.ts';
import { type CasePair, differences } from '../stats/differences.ts';
import { casesByTarget } from './report-targets.ts';
import { isFullyCounted } from './verdict.ts';

/** Each target against every earlier one. All targets of a run hold the same cases in the same order. */
export function betweenTargets(names: readonly string[], cases: CaseReport[]): Report['between_targets'] {
  if (names.length < 2) return [];
  const casesOf = casesByTarget({ cases });
  const matches = names.flatMap((against, index) =>
    names.slice(index + 1).map((target) => ({ target, against })),
  );
  const family = matches.map(({ target, against }) => zip(casesOf(against), casesOf(target)));
  const found = differences(family);
  return matches.flatMap((match, index) => {
    const difference = found[index];
    return difference ? [{ ...match, difference, ...rateChanges(family[index] ?? []) }] : [];
  });
}

function zip(earlier: readonly CaseReport[], later: readonly CaseReport[]): CasePair[] {
  const pairs: CasePair[] = [];
  for (const [index, before] of earlier.entries()) {
    const after = later[index];
    if (after && isFullyCounted(before) && isFullyCounted(after)) pairs.push({ before, after });
  }
  return pairs;
}
