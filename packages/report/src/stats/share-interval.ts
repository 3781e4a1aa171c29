import { clamp, sumOf } from '../numbers.ts';
import { betaQuantile, tCritical } from './distributions.ts';
import { samplesOf } from './samples.ts';
import { ALPHA } from './significance.ts';

const NORMAL_CRITICAL = 1.959964;

/** `cases` cases that each gave `value`, a share of `draws` independent outcomes. */
export interface Shares {
  value: number;
  cases: number;
  draws: number;
  /** All cases of a group count as one sample. */
  group?: string;
}

/** `copies` independent samples, each a case or a group of `size` cases. */
interface Sample {
  value: number;
  size: number;
  copies: number;
}

/**
 * The mean share over cases, with a Korn-Graubard interval: Clopper-Pearson's, at an effective sample size
 * from the variance between samples. That size lies between one outcome per sample and all of their outcomes.
 */
export function shareInterval(shares: readonly Shares[]) {
  const cases = sumOf(shares, (share) => share.cases);
  const value = clamp(sumOf(shares, (share) => share.value * share.cases) / cases, 0, 1);
  const draws = sumOf(shares, (share) => share.draws * share.cases);
  const size = effectiveSize(samplesOf(shares, ({ group }) => group).map(sampleOf), {
    cases,
    draws,
    mean: value,
  });
  const [hits, misses] = [value * size, (1 - value) * size];
  return {
    value,
    low: hits > 0 ? Math.min(value, betaQuantile(ALPHA / 2, hits, misses + 1)) : 0,
    high: misses > 0 ? Math.max(value, betaQuantile(1 - ALPHA / 2, hits + 1, misses)) : 1,
    cases,
  };
}

function sampleOf(members: readonly Shares[]): Sample {
  const cases = sumOf(members, (share) => share.cases);
  const value = sumOf(members, (share) => share.value * share.cases) / cases;
  return members[0]?.group === undefined
    ? { value, size: 1, copies: cases }
    : { value, size: cases, copies: 1 };
}

function effectiveSize(
  samples: readonly Sample[],
  { cases, draws, mean }: Record<'cases' | 'draws' | 'mean', number>,
): number {
  const count = sumOf(samples, ({ copies }) => copies);
  // Kish's size: the number of samples, or fewer where some groups are much larger than others.
  const least = cases ** 2 / sumOf(samples, ({ size, copies }) => size ** 2 * copies);
  if (count < 2 || mean === 0 || mean === 1) return least;
  // Add half a sample at the far end of the scale, so that a few that happen to agree do not look certain.
  const imagined = ((Math.max(mean, 1 - mean) * cases) / count) ** 2 / 2;
  const squares =
    sumOf(samples, ({ value, size, copies }) => ((value - mean) * size) ** 2 * copies) + imagined;
  const size = (mean * (1 - mean) * cases ** 2 * (count - 1)) / (count * squares);
  return clamp(size * (NORMAL_CRITICAL / tCritical(ALPHA, count - 1)) ** 2, least, draws);
}
