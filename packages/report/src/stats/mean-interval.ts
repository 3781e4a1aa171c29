import { sumOf } from '../numbers.ts';
import { tCritical } from './distributions.ts';
import { samplesOf } from './samples.ts';
import { ALPHA } from './significance.ts';

/** The mean of one value for each case, on any scale, with Student's interval over the independent samples. */
export function meanInterval(values: readonly { value: number; group?: string }[]) {
  const cases = values.length;
  const mean = sumOf(values, ({ value }) => value / cases);
  const samples = samplesOf(values, ({ group }) => group);
  const squares = sumOf(samples, (own) => sumOf(own, ({ value }) => value - mean) ** 2);
  const error = Math.sqrt((squares * samples.length) / (samples.length - 1)) / cases;
  if (!Number.isFinite(error)) return { cases, mean, low: null, high: null };
  const margin = tCritical(ALPHA, samples.length - 1) * error;
  return { cases, mean: rounded(mean), low: rounded(mean - margin), high: rounded(mean + margin) };
}

function rounded(value: number): number {
  return Number(value.toPrecision(12));
}
