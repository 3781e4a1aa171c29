import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { say } from './messages.mjs';

export const shortHash = (text) => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** Runs `work` while no other process works on `subject`. The lock is a listening socket, so it dies with its holder. */
export async function withLock(subject, work) {
  const name = `evalq-setup-${shortHash(subject)}`;
  const address = process.platform === 'linux' ? `\0${name}` : join(tmpdir(), name);
  for (let tries = 1; ; tries++) {
    const lock = await listen(address);
    if (lock) {
      try {
        return await work();
      } finally {
        lock.close();
      }
    }
    if (tries === 10) say(`waiting for another set-up that is working on ${subject}`);
    if (process.platform !== 'linux') await removeIfAbandoned(address);
    await sleep(200);
  }
}

/** Makes something if it is missing. Checks again under the lock, as the previous holder may have made it. */
export async function ensure(subject, isThere, make) {
  if (await isThere()) return;
  await withLock(subject, async () => (await isThere()) || make());
}

async function listen(address) {
  const server = createServer((socket) => socket.destroy()).listen(address);
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    if (error.code !== 'EADDRINUSE') throw error;
    return undefined;
  }
}

async function removeIfAbandoned(path) {
  const socket = connect(path);
  await once(socket, 'connect').catch(
    (error) => error.code === 'ECONNREFUSED' && rmSync(path, { force: true }),
  );
  socket.destroy();
}
