import { expect, test } from 'vitest';
import { fitInRedis } from './blobs.ts';

test.each([
  [[], true],
  [[1, 200], true],
  [[32, 200], true],
  [[33, 200], false],
  [Array(34).fill(1), false],
])('blobs of %j MiB wait in Redis: %s', (sizes, expected) => {
  expect(fitInRedis(sizes.map((size) => size * 2 ** 20))).toBe(expected);
});
