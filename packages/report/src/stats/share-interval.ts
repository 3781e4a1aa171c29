import { clamp, sumOf } from '../numbers.ts';
import { betaQuantile, tCritical } from './distributions.ts';
import { ALPHA } from './significance.ts';

const NORMAL_CRITICAL = 1.959964;

/** `cases` cases that each gave `value`, a share of `draws` independent outcomes. */
export interface Shares {
  value: number;
  cases: number;
  draws: number;
}

/**
 * The mean share over cases, with a Korn-Graubard interval: Clopper-Pearson's, at an effective sample size
 * from the variance between cases. That size lies between one outcome per case and all of their outcomes.
 */
export function shareInterval(shares: readonly Shares[]) {
  const cases = sumOf(shares, (share) => share.cases);
  const value = clamp(sumOf(shares, (share) => share.value * share.cases) / cases, 0, 1);
  const size = effectiveSize(shares, cases, value);
  const [hits, misses] = [value * size, (1 - value) * size];
  return {
    value,
    low: hits > 0 ? Math.min(value, betaQuantile(ALPHA / 2, hits, misses + 1)) : 0,
    high: misses > 0 ? Math.max(value, betaQuantile(1 - ALPHA / 2, hits + 1, misses)) : 1,
    cases,
  };
}

function effectiveSize(shares: readonly Shares[], cases: number, mean: number): number {
  if (cases < 2 || mean === 0 || mean === 1) return cases;
  // Add half a case at the far end of the scale, so that a few cases that happen to agree do not look certain.
  const imagined = Math.max(mean, 1 - mean) ** 2 / 2;
  const squares = sumOf(shares, (share) => (share.value - mean) ** 2 * share.cases) + imagined;
  const size = (mean * (1 - mean) * cases * (cases - 1)) / squares;
  const draws = sumOf(shares, (share) => share.draws * share.cases);
  return clamp(size * (NORMAL_CRITICAL / tCritical(ALPHA, cases - 1)) ** 2, cases, draws);
}
