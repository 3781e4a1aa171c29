/** The significance level of every interval and test. */
export const ALPHA = 0.05;

export function isSignificant(p: number, alpha = ALPHA): boolean {
  return p <= alpha + 1e-12;
}

/** With n cases, the best that a one-sided sign-flip test can give is 2^-n; `tests` share the 5%. */
export function casesNeeded(tests: number): number {
  return Math.ceil(Math.log2(tests / ALPHA));
}

/** Holm's correction, as a function of any one of the p-values in `family`. */
export function holm(family: readonly number[]): (p: number) => number {
  const corrected = new Map<number, number>();
  let most = 0;
  for (const [rank, p] of family.toSorted((a, b) => a - b).entries()) {
    most = Math.max(most, p * (family.length - rank));
    corrected.set(p, Math.min(1, most));
  }
  return (p) => corrected.get(p) ?? 1;
}
