import { fromUsd, toUsd } from '@evalq/core';
import type { CaseReport, Summary } from './report.ts';

/** Far above the rounding error of a sum of shares, far below any threshold that a user would set. */
export const EPSILON = 1e-9;

export function sumOf<T>(items: readonly T[], value: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += value(item);
  return sum;
}

export function countOf<T>(items: readonly T[], holds: (item: T) => boolean): number {
  return sumOf(items, (item) => Number(holds(item)));
}

export function meanOf<T>(items: readonly T[], value: (item: T) => number): number | null {
  return ratio(sumOf(items, value), items.length);
}

export function ratio(part: number, whole: number): number | null {
  return whole > 0 ? part / whole : null;
}

/** An exact sum of dollars; unknown if any of them is. */
export function costOf<T>(items: readonly T[], usd: (item: T) => number | null): number | null {
  let sum = 0;
  for (const item of items) {
    const cost = usd(item);
    if (cost === null) return null;
    sum += fromUsd(cost);
  }
  return toUsd(sum);
}

/** What the candidate, the judge and the simulated user cost together. */
export function wholeCost({
  cost_usd,
  judge_cost_usd,
  user_cost_usd = 0,
}: Pick<Summary, `${'' | 'judge_' | 'user_'}cost_usd`>): number | null {
  return costOf([cost_usd, judge_cost_usd, user_cost_usd], (usd) => usd);
}

export function caseCost({ cost_usd, judge_cost_usd, trials }: CaseReport): number | null {
  return wholeCost({
    cost_usd,
    judge_cost_usd,
    user_cost_usd: costOf(trials, ({ user_cost_usd = 0 }) => user_cost_usd),
  });
}

/** Removes floating-point error, so that 14 points never read 13.999999999999998. */
export function roundOff(value: number): number {
  return Math.round(value * 1e10) / 1e10;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}
