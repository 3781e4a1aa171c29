import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { closeRedis, whileConnected } from '@evalq/queue';
import { useRedis } from '@evalq/queue/testing/ledger';
import { expect, onTestFinished, test } from 'vitest';
import { joinFleet } from './with-fleet.ts';

const held = useRedis();

/** A way to the real Redis. From the first command that holds `word` on, it is gone or frozen. */
async function failingAt(word, failure) {
  const sockets = [];
  let failed = false;
  const end = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  const server = createServer((client) => {
    const upstream = connect(held.server.address);
    for (const socket of [client, upstream]) sockets.push(socket.on('error', () => {}));
    upstream.pipe(client);
    client.on('data', (command) => {
      failed ||= command.includes(word);
      if (!failed) upstream.write(command);
      else if (failure === 'gone') end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(end);
  return `redis://127.0.0.1:${server.address().port}`;
}

test.each(['ping', 'appendfsync', 'subscribe'])('joining a Redis that ends at %s fails', async (word) => {
  await expect(joinFleet(await failingAt(word, 'gone'))).rejects.toThrow('Redis');
});

test.each(['gone', 'frozen'])('a read that cannot wait fails once Redis is %s', async (failure) => {
  const { redis, events } = await joinFleet(await failingAt('last-key', failure));
  onTestFinished(() => {
    events.close();
    closeRedis(redis);
  });
  expect(await whileConnected(redis, () => redis.get('first-key'))).toBeNull();
  await expect(whileConnected(redis, () => redis.get('last-key'))).rejects.toThrow('Redis does not answer');
});
