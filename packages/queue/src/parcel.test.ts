import { expect, test } from 'vitest';
import { readParcel, sendParcel } from './parcel.ts';
import { useRedis } from './testing/ledger.ts';

const held = useRedis();

test.each([0, 1, 50])('a parcel of %d large rows arrives whole', async (count) => {
  const parcel = {
    head: { count },
    rows: Array.from({ length: count }, (_, index) => `${index}é😀`.repeat(20_000)),
  };

  await sendParcel(held.redis, 'id', parcel, 60);

  expect(await readParcel(held.redis, 'id')).toEqual(parcel);
  expect(await held.redis.hlen('evalq:parcel:id')).toBeGreaterThan(count / 15);
});
