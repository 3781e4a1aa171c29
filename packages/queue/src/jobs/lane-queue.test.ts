import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { connectRedis } from '../index.ts';
import { useRedis } from '../testing/ledger.ts';
import { LaneQueue } from './lane-queue.ts';

const held = useRedis();

test('a batch is queued whole when the connection is lost half-way through its replies', async () => {
  let isCut = false;
  const proxy = createServer((client) => {
    const server = connect(held.redis.options.path);
    client.on('error', () => {}).pipe(server);
    server.on('data', (replies) => {
      const third = replies.indexOf('g1-c2-');
      if (isCut || third < 0) return client.write(replies);
      isCut = true;
      client.end(replies.subarray(0, third));
      server.destroy();
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const login = held.redis.options.password ? `:${held.redis.options.password}@` : '';
  const redis = await connectRedis(`redis://${login}127.0.0.1:${proxy.address().port}`);
  const queue = new LaneQueue(redis, { run: 'cut', generation: 1, lane: 0 }, { adding: true });
  onTestFinished(async () => {
    await queue.close();
    redis.disconnect();
    proxy.close();
  });

  await queue.add(Array.from({ length: 500 }, (_, index) => ({ case: index, target: 0, n: 1 })));
  expect([isCut, await queue.unfinished()]).toEqual([true, 500]);
});
