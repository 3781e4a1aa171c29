import { isDecided, isRunnable } from '../build/verdict.ts';
import { collect } from '../group-by.ts';
import type { CaseReport, TagRate } from '../report.ts';
import { rateCalculator } from './rate-of.ts';

/** One target's pass rate over the cases of each tag. */
export function tagRates(cases: readonly CaseReport[]): TagRate[] {
  const rateOf = rateCalculator();
  return [...byTag(cases.filter(isRunnable), (result) => result)].map(([tag, own]) => {
    const verdicts = own
      .filter(isDecided)
      .map(({ status, group }) => ({ group, passed_trials: Number(status === 'pass'), counted_trials: 1 }));
    return { tag, cases: verdicts.length, ...rateOf(verdicts) };
  });
}

export function byTag<T>(items: readonly T[], caseOf: (item: T) => CaseReport): Map<string, T[]> {
  return collect(items.flatMap((item) => [...new Set(caseOf(item).tags)].map((tag) => [tag, item] as const)));
}
