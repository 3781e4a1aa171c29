import { formatUsd, fromUsd, toUsd } from '@evalq/core';
import { z } from 'zod';
import { defineKind } from '../kind.ts';
import { fail, pass, undecided } from '../outcome.ts';

export const maxCostUsd = defineKind({
  schema: z.number().min(0).describe('The candidate cost at most this many US dollars; the judge is apart.'),
  subject: formatUsd,
  grade(limit, { evidence: { cost, unconfirmed = 0 } }) {
    if (cost === null)
      return undecided(
        'setup',
        'the cost is not known: give the model a price under `prices:` in evalq.yaml, or have the agent report cost_usd',
      );
    if (cost <= fromUsd(limit)) return pass();
    const over = `cost ${formatUsd(toUsd(cost))}, over ${formatUsd(limit)}`;
    if (cost - unconfirmed > fromUsd(limit)) return fail(over);
    return undecided(
      'provider',
      `${over}, but the provider never confirmed ${formatUsd(toUsd(unconfirmed))} of it`,
    );
  },
});
