import { expect, test } from 'vitest';
import { BillingTracker } from './billing-tracker.ts';

test('a long bill has no rounding drift', () => {
  const billing = new BillingTracker({ input: 0.14, output: 0.28, cached_input: 0.0028 });
  for (let i = 0; i < 100_000; i++)
    billing.charge({ input: 3, cached: 1, cacheWrite: 1, output: 1, reasoning: 1 });
  expect(billing.bill().usd).toBe(0.05628);
});
