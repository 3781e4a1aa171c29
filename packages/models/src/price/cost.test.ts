import fc from 'fast-check';
import { expect, test } from 'vitest';
import { costOf, inputTokens, maxCostOf } from './cost.ts';

const usage = (counts) => ({ input: 0, cached: 0, cacheWrite: 0, cacheWrite1h: 0, output: 0, ...counts });

test.each([
  [1000, 1, 1_000_000],
  [100, 1.1, 110_000],
  [3, 0.07, 210],
  [1, 0.0028, 3],
  [900_000_000, 600, 540_000_000_000_000],
])('%i tokens at %f USD a million cost exactly %i', (input, rate, money) => {
  expect(costOf(usage({ input }), { input: rate, output: 0 }, 0)).toBe(money);
});

test("a missing cache rate is the highest that a provider's would be", () => {
  const costs = ['cached', 'cacheWrite', 'cacheWrite1h'].map((kind) =>
    costOf(usage({ [kind]: 1 }), { input: 4, output: 0 }, 0),
  );
  expect(costs).toEqual([4000, 5000, 8000]);
});

test('a tier starts above its threshold, and is reserved only where it can be reached', () => {
  const price = {
    input: 1,
    output: 1,
    cache_write: 1,
    tiers: [{ above: 100, input: 2, output: 3, cache_write: 2 }],
  };
  expect([100, 101].map((input) => costOf(usage({ input, output: 1 }), price, 0))).toEqual([
    101_000, 205_000,
  ]);
  expect([100, 101].map((input) => maxCostOf({ input, output: 1 }, price))).toEqual([101_000, 205_000]);
});

test('no usage within the bound costs more than the worst case, at any time', () => {
  const rate = fc.integer({ min: 0, max: 1e6 }).map((n) => n / 1e4);
  const optional = fc.option(rate, { nil: undefined });
  const rates = {
    input: rate,
    output: rate,
    cached_input: optional,
    cache_write: optional,
    cache_write_1h: optional,
  };
  const tariff = {
    ...rates,
    tiers: fc.array(fc.record({ ...rates, above: fc.nat(4000) }), { maxLength: 1 }),
  };
  const daily = fc.record({ start: fc.nat(86_399_999), end: fc.nat(86_399_999) });
  const price = fc.record({
    ...tariff,
    periods: fc.array(fc.record({ ...tariff, daily }), { maxLength: 2 }),
  });
  const n = fc.nat(1000);
  const used = fc.record({ input: n, cached: n, cacheWrite: n, cacheWrite1h: n, output: n });
  fc.assert(
    fc.property(price, used, n, fc.nat(), (price, used, slack, at) => {
      const bound = {
        input: inputTokens(used) + slack,
        output: used.output,
        longCache: used.cacheWrite1h > 0,
      };
      expect(costOf(used, price, at)).toBeLessThanOrEqual(maxCostOf(bound, price));
    }),
    { seed: 1, numRuns: 500 },
  );
});
