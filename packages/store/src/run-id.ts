import { createHash, randomBytes } from 'node:crypto';

/**
 * Sorts by time, as in `20260131-020000-3fa9c2`. The same time and seed give the same id. Without a seed, the last part
 * begins with the fraction of the second, so that quick runs in a row keep their order.
 */
export function newRunId(at = new Date(), seed?: string): string {
  const stamp = at.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const rest =
    seed === undefined
      ? Buffer.of(at.getMilliseconds() / 4, ...randomBytes(2))
      : createHash('sha256').update(seed).digest();
  return `${stamp}-${rest.toString('hex', 0, 3)}`;
}

export function isRunId(text: string): boolean {
  return /^\d{8}-\d{6}-[0-9a-f]{6}$/.test(text);
}

export function timeOfRunId(id: string): string {
  return id.replace(/^(....)(..)(..)-(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6.000Z');
}
