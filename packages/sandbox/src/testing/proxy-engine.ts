import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findEndpoint } from '../docker/api/endpoint.ts';
import { temporaryDirectory } from './harness.ts';

/** A socket that leads to the real engine, notes each request, and can be cut. */
export async function proxyEngine() {
  const { socketPath, host, port } = findEndpoint(process.env).options;
  const path = join(await temporaryDirectory(), 'docker.sock');
  const requests = [];
  const sockets = [];
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: socketPath, host, port, allowHalfOpen: true });
    for (const socket of [client, engine]) sockets.push(socket.on('error', () => {}));
    client.on('data', (data) => requests.push(...(String(data).match(/^[A-Z]+ \S+(?= HTTP)/) ?? [])));
    client.pipe(engine).pipe(client);
  });
  await once(server.listen(path), 'listening');
  const cut = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(cut);
  return { host: `unix://${path}`, requests, cut };
}
