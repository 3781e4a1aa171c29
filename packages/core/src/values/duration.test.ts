import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from './duration.ts';

test.each([
  ['90', 90_000],
  ['1.5', 1500],
  ['500ms', 500],
  ['2m30s', 150_000],
  [' 1h 5m ', 3_900_000],
])('"%s" is %d ms', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(['', '0', '-5s', '1,5s', '5 minutes', '1d', '577h', 's', '1e3'])('"%s" is no duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test.each([
  [12, '12ms'],
  [1540, '1.5s'],
  [59_990, '1m'],
  [3_723_000, '1h2m3s'],
])('%d ms reads %s', (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});
