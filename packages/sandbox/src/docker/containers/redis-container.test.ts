import { join } from 'node:path';
import { UsageError } from '@evalq/core';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { BUSYBOX, docker, temporaryDirectory } from '../../testing/harness.ts';
import { startRedisContainer } from './redis-container.ts';

const env = { ...process.env, EVALQ_REDIS_IMAGE: 'evalq-redis:local' };

async function start(dataDir) {
  const server = await startRedisContainer({ dataDir, env });
  const redis = new Redis(server.url, { retryStrategy: () => null });
  const stop = () => {
    redis.disconnect();
    return server.stop();
  };
  onTestFinished(stop);
  return { redis, stop, url: server.url };
}

async function containersOn(dataDir) {
  const all = await docker.listContainers({ all: true, filters: { label: ['evalq.role=redis'] } });
  return all.filter(({ Mounts }) => Mounts.some(({ Source }) => Source === dataDir));
}

it.each(['data', 'my data?'])('keeps its data in %s across a restart', async (name) => {
  const dataDir = join(await temporaryDirectory(), name);
  const first = await start(dataDir);
  await first.redis.set('spent', '42');
  expect(await first.redis.config('GET', 'appendfsync')).toEqual(['appendfsync', 'always']);
  expect(await first.redis.config('GET', 'maxmemory-policy')).toEqual(['maxmemory-policy', 'noeviction']);
  const [, password] = await first.redis.config('GET', 'requirepass');
  const [{ Id }] = await containersOn(dataDir);
  expect(first.url).toContain(password);
  expect(JSON.stringify(await docker.getContainer(Id).inspect())).not.toContain(password);
  await first.stop();
  expect(await containersOn(dataDir)).toEqual([]);
  expect(await (await start(dataDir)).redis.get('spent')).toBe('42');
});

it('says why Redis did not start, and leaves nothing', async () => {
  const dataDir = await temporaryDirectory();
  const starting = startRedisContainer({ dataDir, env: { ...env, EVALQ_REDIS_IMAGE: BUSYBOX } });
  await expect(starting).rejects.toBeInstanceOf(UsageError);
  await expect(starting).rejects.toThrow(/redis-server: not found.*EVALQ_REDIS_IMAGE/s);
  expect(await containersOn(dataDir)).toEqual([]);
});
