const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

/** Just under the longest delay that a timer can hold. */
const LONGEST_MS = 24 * 24 * 3_600_000;

export const DURATION_HELP = 'use a duration above zero and up to 576h, such as 90s, 2m30s or bare seconds';

/** Milliseconds for `2m30s`, `500ms` or bare seconds; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  const spelled = text.trim().replace(/^\d+(\.\d+)?$/, '$&s');
  if (spelled.replace(PART, '').trim() !== '') return undefined;
  let ms = 0;
  for (const [, amount, unit = ''] of spelled.matchAll(PART)) ms += Number(amount) * (UNIT_MS[unit] ?? 0);
  return ms >= 1 && ms <= LONGEST_MS ? Math.round(ms) : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount ? `${amount}${unit}` : ''))
    .join('');
}
