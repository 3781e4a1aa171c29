import { groupBy } from '../group-by.ts';
import type { Outcomes } from '../stats/differences.ts';
import { shareInterval } from '../stats/share-interval.ts';

type Counts = Omit<Outcomes, 'trials'>;

/** Gives the mean pass share of some cases, with its interval. */
export function rateCalculator() {
  // A run can have as many labels as cases, each with one case, and an interval is slow to find.
  const ofOneCase = new Map<string, ReturnType<typeof rateOf>>();
  return (cases: readonly Counts[]) => {
    const [only] = cases;
    if (!only || cases.length > 1) return rateOf(cases);
    const key = `${only.passed_trials}/${only.counted_trials}`;
    const rate = ofOneCase.get(key) ?? rateOf(cases);
    ofOneCase.set(key, rate);
    return rate;
  };
}

function rateOf(cases: readonly Counts[]) {
  if (cases.length === 0) return { pass_rate: null, low: null, high: null };
  const alike = groupBy(cases, (each) => `${each.passed_trials} ${each.counted_trials} ${each.group ?? ''}`);
  const { value, low, high } = shareInterval(
    [...alike.values()].map(({ 0: { passed_trials, counted_trials, group }, length }) => ({
      value: passed_trials / counted_trials,
      draws: counted_trials,
      cases: length,
      group,
    })),
  );
  return { pass_rate: value, low, high };
}
