import { object, objects, string } from '../json.ts';
import type { ResponseHeaders } from '../transport.ts';

const LONGEST_BACK_OFF_MS = 30_000;

/** One reply must not be able to put a whole fleet to sleep for the night. */
const LONGEST_PAUSE_MS = 120_000;

/** How long the provider asked to be left alone, if it did. */
export function retryAfter(headers: ResponseHeaders, error: unknown, now: number): number | undefined {
  const after = string(headers['retry-after']);
  const retryInfo = objects(object(error).details).find(({ retryDelay }) => retryDelay);
  const ms = [
    decimal(headers['retry-after-ms']),
    decimal(after) * 1000,
    /^[a-z]{3}/i.test(after) ? Date.parse(after) - now : Number.NaN,
    decimal(string(retryInfo?.retryDelay).replace(/s$/, '')) * 1000,
  ].find((candidate) => !Number.isNaN(candidate));
  return ms === undefined ? undefined : Math.min(Math.max(0, Math.ceil(ms)), LONGEST_PAUSE_MS);
}

/** Doubles with each retry. The jitter keeps workers that failed together from returning together. */
export function backOff(retry: number, firstMs: number, askedMs = 0): number {
  const step = Math.min(firstMs * 2 ** retry, LONGEST_BACK_OFF_MS);
  return Math.max(askedMs, step / 2) + (Math.random() * step) / 2;
}

function decimal(value: unknown): number {
  return /^\d+(\.\d+)?$/.test(string(value)) ? Number(value) : Number.NaN;
}
