import { expect, test } from 'vitest';
import { useRedis } from '../testing/ledger.ts';
import { readPayload, writePayload } from './chunked-payload.ts';

const held = useRedis();

test.each([0, 1, 50])('a payload of %d large rows arrives whole', async (count) => {
  const payload = {
    head: { count },
    rows: Array.from({ length: count }, (_, index) => `${index}é😀`.repeat(20_000)),
  };

  await writePayload(held.redis, {}, 'id', payload, 60);

  expect(await readPayload(held.redis, 'id')).toEqual(payload);
  expect(await held.redis.hlen('evalq:parcel:id')).toBeGreaterThan(count / 15);
});
