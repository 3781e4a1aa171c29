import { fromUsd } from '@evalq/core';
import { expect, it } from 'vitest';
import { verdict } from '../testing/grading.ts';

it.each([
  [{ max_cost_usd: 0.3 }, { cost: fromUsd(0.1) + fromUsd(0.2) }, 'pass'],
  [{ max_cost_usd: 0.3 }, { cost: fromUsd(0.3) + 1 }, 'fail'],
  [{ max_cost_usd: 0 }, { cost: 0 }, 'pass'],
  [{ max_turns: 3 }, { turns: 3 }, 'pass'],
  [{ max_turns: 3 }, { turns: 4 }, 'fail'],
  [{ max_duration: '1m30s' }, { durationMs: 90_000 }, 'pass'],
  [{ max_duration: 90 }, { durationMs: 90_001 }, 'fail'],
])('%j with %j: %s', async (check, evidence, expected) => {
  expect(await verdict(check, evidence)).toBe(expected);
});

it('neither passes nor fails a figure that nobody measured', async () => {
  expect(await verdict({ max_cost_usd: 1 }, { cost: null })).toBe('setup');
  expect(await verdict({ max_turns: 1 }, { turns: null })).toBe('setup');
});

it.each([
  [1, 1, 'pass'],
  [3, 2, 'provider'],
  [3, 1, 'fail'],
])('under a limit of $1, a cost of %d with %d unconfirmed: %s', async (cost, unconfirmed, expected) => {
  const evidence = { cost: fromUsd(cost), unconfirmed: fromUsd(unconfirmed) };
  expect(await verdict({ max_cost_usd: 1 }, evidence)).toBe(expected);
});
