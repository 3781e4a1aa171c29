import { expect, test } from 'vitest';
import { backOff, retryAfter } from './retry-delay.ts';

const NOW = Date.parse('2026-01-01T00:00:00Z');

test.each([
  [{ 'retry-after': '2' }, undefined, 2000],
  [{ 'retry-after': '0.5' }, undefined, 500],
  [{ 'retry-after': '2', 'retry-after-ms': '1500' }, undefined, 1500],
  [{ 'retry-after': 'Thu, 01 Jan 2026 00:00:07 GMT' }, undefined, 7000],
  [{ 'retry-after': 'Wed, 31 Dec 2025 00:00:00 GMT' }, undefined, 0],
  [{ 'retry-after': '86400' }, undefined, 120_000],
  [{}, { details: [{ violations: [] }, { retryDelay: '12.5s' }] }, 12_500],
  [{ 'retry-after': '-1' }, undefined, undefined],
  [{ 'retry-after': 'soon' }, undefined, undefined],
  [{}, undefined, undefined],
])('%j with %j asks for %s ms', (headers, error, ms) => {
  expect(retryAfter(headers, error, NOW)).toBe(ms);
});

test.each([
  [0, 0, 250, 500],
  [3, 0, 2000, 4000],
  [50, 0, 15_000, 30_000],
  [0, 9000, 9000, 9250],
])('retry %i, asked for %i ms, waits from %i to %i ms', (retry, asked, least, most) => {
  const delays = Array.from({ length: 100 }, () => backOff(retry, 500, asked));
  expect(Math.min(...delays)).toBeGreaterThanOrEqual(least);
  expect(Math.max(...delays)).toBeLessThanOrEqual(most);
  expect(new Set(delays).size).toBeGreaterThan(1);
});
