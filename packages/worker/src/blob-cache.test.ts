import { readBlob, storeBlobs } from '@evalq/queue';
import { useRedis } from '@evalq/queue/testing/ledger';
import { expect, test } from 'vitest';
import { cachedBlobs } from './blob-cache.ts';

const held = useRedis();

test('blobs are read once, and the least recently used make room', async () => {
  const { redis } = held;
  const content = (hash) => Buffer.from(hash.repeat(100));
  await storeBlobs(redis, ['a', 'b', 'c', 'huge'], async (hash) => content(hash));
  const read = cachedBlobs((hash) => readBlob(redis, hash), 250);
  await redis.config('RESETSTAT');

  const wanted = ['a', 'a', 'huge'];
  expect(await Promise.all(wanted.map(read))).toEqual(wanted.map(content));
  expect(await redis.info('commandstats')).toContain('cmdstat_get:calls=2,');
  for (const hash of ['b', 'a', 'c']) await read(hash);
  await redis.flushall();

  expect([await read('a'), await read('c')]).toEqual(['a', 'c'].map(content));
  for (const hash of ['b', 'huge']) await expect(read(hash)).rejects.toThrow('missing');
});
