import { once } from 'node:events';
import { createServer } from 'node:tls';
import { expect, test } from 'vitest';
import { connectRedis } from './connect.ts';

test.each([
  ['localhost', ['localhost']],
  ['127.0.0.1', []],
])('rediss://%s sends the server names %j', async (host, expected) => {
  const names = [];
  // It has no certificate, so the handshake ends after the client's hello.
  const server = createServer({ SNICallback: (name, done) => names.push(name) && done(null) });
  await once(server.listen(0, host), 'listening');
  const handshake = once(server, 'tlsClientError');

  await expect(connectRedis(`rediss://${host}:${server.address().port}`)).rejects.toThrow('Cannot use Redis');

  await handshake;
  server.close();
  expect(names).toEqual(expected);
});
