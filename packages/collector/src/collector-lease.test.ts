import { useRedis } from '@evalq/queue/testing/ledger';
import { expect, test } from 'vitest';
import { CollectorLease } from './collector-lease.ts';

const held = useRedis();

test('a term outlasts an expiry, but not a successor, after whom the lease is longer until the work is done', async () => {
  const { redis } = held;
  const [first, second] = ['first', 'second'].map((id) => {
    const lease = new CollectorLease(redis);
    return (caughtUp = false) => lease.claim({ id, host: 'here', troubles: {} }, caughtUp);
  });
  const expire = () => redis.del('evalq:collector');

  const term = await first();
  await expire();
  expect(await first()).toBe(term);

  await expire();
  await second();
  await redis.persist('evalq:collector');
  expect(await first()).toBeUndefined();
  await expire();
  expect([undefined, term]).not.toContain(await first());
  expect(await redis.pttl('evalq:collector')).toBeGreaterThan(5000);

  await first(true);
  await first(true);
  expect(await redis.pttl('evalq:collector')).toBeLessThanOrEqual(5000);
});
