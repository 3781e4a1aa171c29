import { expect } from 'vitest';
import { test } from '../support/index.ts';
import { brokenPromises, runChaos } from './run-chaos.ts';

test('the short form of `npm run chaos` breaks no promise', { timeout: 300_000 }, async ({ scene }) => {
  const outcome = await runChaos(scene, { seed: 1, trials: 500, rounds: 1 });

  expect(brokenPromises(outcome), JSON.stringify(outcome)).toEqual([]);
  expect(outcome.verdicts.pass / outcome.trials).toBeGreaterThan(0.95);
});
