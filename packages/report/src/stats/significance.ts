/** Of every interval and test. */
export const ALPHA = 0.05;

export function isSignificant(p: number): boolean {
  return p <= ALPHA + 1e-12;
}

/** With n cases, the best that a one-sided sign-flip test can give is 2^-n; `tests` share the 5%. */
export function casesNeeded(tests: number): number {
  return Math.ceil(Math.log2(tests / ALPHA));
}

/** Holm's correction of `p`, one of the p-values in `family`. */
export function holm(p: number, family: readonly number[]): number {
  const ranked = family.filter((other) => other <= p).sort((a, b) => a - b);
  const corrected = ranked.reduce((most, other, rank) => Math.max(most, other * (family.length - rank)), 0);
  return Math.min(1, corrected);
}
