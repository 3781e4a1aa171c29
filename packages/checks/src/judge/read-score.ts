const WRITTEN = /^(\d+(?:\.\d+)?)\s*(?:(%)|(?:\/|out of)\s*(\d+(?:\.\d+)?))?$/;

/** A score from 0 to 1 for 0.8, 8, 80, "8/10" or "80%"; undefined for anything else. */
export function readScore(value: unknown, statedScale?: unknown): number | undefined {
  if (typeof value !== 'number' && typeof value !== 'string') return undefined;
  const [, amount, percent, outOf] = WRITTEN.exec(String(value).trim()) ?? [];
  const points = Number(amount);
  const scale = percent ? 100 : Number(outOf ?? statedScale ?? [1, 10, 100].find((top) => points <= top));
  const score = points / scale;
  return score >= 0 && score <= 1 ? score : undefined;
}
