import { createHash, randomUUID } from 'node:crypto';

/** Sorts by time, as in `20260131-020000-3fa9c2`. The same time and seed give the same id. */
export function newRunId(at = new Date(), seed: string = randomUUID()): string {
  const stamp = at.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${stamp}-${createHash('sha256').update(seed).digest('hex').slice(0, 6)}`;
}

export function isRunId(text: string): boolean {
  return /^\d{8}-\d{6}-[0-9a-f]{6}$/.test(text);
}

export function timeOfRunId(id: string): string {
  return id.replace(/^(....)(..)(..)-(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6.000Z');
}
