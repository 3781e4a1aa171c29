import { APIS } from '@evalq/core';
import { expect, test } from 'vitest';
import { openGateway } from '../testing/agent.ts';
import { scriptedModel } from '../testing/harness.ts';

test.each(APIS)('%s: a listed model is served at its own price, and any other is refused', async (api) => {
  const usage = { input: 1000, output: 100 };
  const { model, open, entries, server } = await scriptedModel(api, () => ({ text: 'ok', usage }));
  const dear = open('dear', { input: 10, output: 20, source: 'config' });
  const { ask, exchanges } = await openGateway(model, { others: [dear] });

  expect([(await ask()).status, (await ask({ model: 'dear' })).status]).toEqual([200, 200]);
  const refused = await ask({ model: 'dearer' });
  expect([refused.status, await refused.text()]).toEqual([403, expect.stringContaining('allow_models')]);

  expect(server.requests.map((request) => request.model)).toEqual(['m', 'dear']);
  expect([model.tally.cost, dear.tally.cost]).toEqual([1_200_000, 12_000_000]);
  expect(entries.map(({ claim }) => claim.model.model)).toEqual(['m', 'dear']);
  expect(entries[1].claim.amount).toBeGreaterThan(9 * entries[0].claim.amount);
  expect(exchanges.map(({ toOtherModel }) => toOtherModel)).toEqual([undefined, true]);
});
