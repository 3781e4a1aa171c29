import { expect, test } from 'vitest';
import { simulate } from '../testing/simulation.ts';

test.each([
  { cases: 50 },
  { cases: 10 },
  { cases: 50, population: 'easy', baselineTrials: 1 },
  { cases: 20, targets: 3, trials: 2 },
])('intervals hold the truth, and a model is rarely worse than itself: %j', (setting) => {
  const { coverage, differenceCoverage, significantFires } = simulate(setting);
  expect(coverage).toBeGreaterThanOrEqual(0.93);
  expect(differenceCoverage).toBeGreaterThanOrEqual(0.93);
  expect(significantFires).toBeLessThanOrEqual(0.06);
});

test('50 cases show a fall of 40% of each chance', () => {
  expect(simulate({ fall: 0.4, runs: 300 }).significantFires).toBeGreaterThanOrEqual(0.8);
});
