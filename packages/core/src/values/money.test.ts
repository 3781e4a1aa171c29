import { expect, test } from 'vitest';
import { formatUsd, fromUsd, toUsd } from './money.ts';

test('sums are exact', () => {
  expect(toUsd(fromUsd(0.1) + fromUsd(0.2))).toBe(0.3);
});

test.each([
  [0, '$0.00'],
  [12.345, '$12.35'],
  [0.5, '$0.50'],
  [0.0293, '$0.0293'],
  [0.000000123, '$0.000000123'],
])('%d reads %s', (usd, text) => {
  expect(formatUsd(usd)).toBe(text);
});
