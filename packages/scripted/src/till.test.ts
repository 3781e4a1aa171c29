import { expect, test } from 'vitest';
import { Till } from './till.ts';

test('a long bill has no rounding drift', () => {
  const till = new Till({ input: 0.14, output: 0.28, cached_input: 0.0028 });
  for (let i = 0; i < 100_000; i++)
    till.charge({ input: 3, cached: 1, cacheWrite: 1, output: 1, reasoning: 1 });
  expect(till.bill().usd).toBe(0.05628);
});
