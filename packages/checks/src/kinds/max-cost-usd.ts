import { formatUsd, fromUsd, toUsd } from '@evalq/core';
import { z } from 'zod';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';

export const maxCostUsd = defineKind({
  schema: z.number().min(0).describe('The candidate cost at most this many US dollars; the judge is apart.'),
  subject: formatUsd,
  grade(limit, { evidence: { cost } }) {
    if (cost === null)
      return fail(
        'the cost is not known: give the model a price under `prices:` in evalq.yaml, or have the agent report cost_usd',
      );
    return cost <= fromUsd(limit) ? pass() : fail(`cost ${formatUsd(toUsd(cost))}, over ${formatUsd(limit)}`);
  },
});
