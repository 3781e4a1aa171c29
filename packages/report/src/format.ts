import { formatUsd } from '@evalq/core';
import type { Summary } from './report.ts';

/** Shows 0% and 100% only for a share of exactly 0 or 1. */
export function percent(share: number | null): string {
  if (share === null) return 'n/a';
  const shown = Number((share * 100).toFixed(1));
  if (shown === 100 && share < 1 - 1e-12) return '>99.9%';
  return shown === 0 && share > 1e-12 ? '<0.1%' : `${shown}%`;
}

export function percentRange(low: number, high: number): string {
  return `${percent(low)} to ${percent(high)}`;
}

/** A change of share, in percentage points. */
export function signedPoints(change: number): string {
  const shown = Number((change * 100).toFixed(1));
  return shown > 0 ? `+${shown}` : String(shown);
}

export function decimal(value: number | null): string {
  return value === null ? 'n/a' : String(Number(value.toFixed(2)));
}

export function points(scored: Pick<Summary, 'points' | 'points_possible'>): string {
  return `${decimal(scored.points)}/${decimal(scored.points_possible)}`;
}

export function cost(usd: number | null): string {
  return usd === null ? 'unknown' : formatUsd(usd);
}

export function pValue(p: number): string {
  return p < 0.001 ? 'p < 0.001' : `p = ${Number(p.toFixed(3))}`;
}

/** As `docker images` shows it. */
export function shortImageId(id: string): string {
  return id.replace(/^sha256:/, '').slice(0, 12);
}
