import { sumOf } from '../numbers.ts';
import { tCritical } from './distributions.ts';
import { ALPHA } from './significance.ts';

/** The mean of one value for each case, on any scale, with Student's interval. */
export function meanInterval(values: readonly number[]) {
  const cases = values.length;
  const mean = sumOf(values, (value) => value / cases);
  const error = Math.sqrt(sumOf(values, (value) => (value - mean) ** 2) / (cases * (cases - 1)));
  if (!Number.isFinite(error)) return { cases, mean, low: null, high: null };
  const margin = tCritical(ALPHA, cases - 1) * error;
  return { cases, mean: rounded(mean), low: rounded(mean - margin), high: rounded(mean + margin) };
}

function rounded(value: number): number {
  return Number(value.toPrecision(12));
}
