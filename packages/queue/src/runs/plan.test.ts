import { expect, test } from 'vitest';
import { trialId, trialsInOrder } from './plan.ts';

test('trial 1 of every case and target comes before any trial 2', () => {
  const manifest = { cases: [{ trials: 2 }, { trials: 1 }] };
  const lanes = [0, 1].map((target) => ({ target, cases: [0, 1] }));

  const order = [...trialsInOrder({ manifest, lanes })].map(({ trial }) => trialId(trial));

  expect(order).toEqual(['c0-t0-n1', 'c0-t1-n1', 'c1-t0-n1', 'c1-t1-n1', 'c0-t0-n2', 'c0-t1-n2']);
});
