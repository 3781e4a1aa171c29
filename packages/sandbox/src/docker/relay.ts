import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http2';
import { Duplex } from 'node:stream';
import { packageFile } from '@evalq/core';
import { CappedOutput } from '../util/capped-output.ts';
import { withTimeout } from './api/client.ts';
import { demultiplex } from './api/demultiplex.ts';
import type { Attached, Containers } from './containers/containers.ts';

const MEMORY_BYTES = 256 * 1024 * 1024;

export interface RelaySpec {
  image: string;
  sandboxId: string;
  labels: Record<string, string>;
}

/** A second container on the sandbox's loopback, so that a gateway needs nothing of the sandbox's image. */
export async function startRelay(containers: Containers, spec: RelaySpec): Promise<Attached> {
  return containers.start('relay', {
    Image: spec.image,
    Entrypoint: ['node'],
    Cmd: ['-e', await readFile(packageFile('docker/sandbox/relay.cjs'), 'utf8')],
    User: '65534:65534',
    WorkingDir: '/',
    Labels: spec.labels,
    HostConfig: {
      NetworkMode: `container:${spec.sandboxId}`,
      ReadonlyRootfs: true,
      Memory: MEMORY_BYTES,
      MemorySwap: MEMORY_BYTES,
      PidsLimit: 64,
    },
  });
}

/** Hands over each connection that the relay carries, and gives the port on which it listens. */
export function serveRelay(stream: Duplex, onConnection: (connection: Duplex) => void): Promise<number> {
  const stderr = new CappedOutput(1000);
  const link = new Duplex({
    read: () => stream.resume(),
    write: (chunk, _encoding, done) => stream.write(chunk, done),
  });
  const split = demultiplex((channel, data) => {
    if (channel === 'stderr') stderr.add(data);
    else if (!link.push(data)) stream.pause();
  });
  stream.on('data', split);

  const listening = new Promise<number>((resolve, reject) => {
    stream.on('close', () => {
      link.destroy();
      reject(new Error(`it ended: ${stderr.text().trim()}`));
    });
    const server = createServer({ maxSessionMemory: 64 }).on('stream', (connection, headers) => {
      connection.on('error', () => {}).respond();
      if (headers[':path'] === '/connection') return onConnection(withoutEmptyWrites(connection));
      connection.end();
      resolve(Number(headers.port));
    });
    server.on('sessionError', () => stream.destroy()).emit('connection', link);
  });
  return withTimeout(listening);
}

/**
 * Node's HTTP server ends a reply with an empty write. Its HTTP/2 streams take that for the end of the whole
 * batch and free the bytes before they are sent, so the peer would read whatever the heap then holds.
 */
function withoutEmptyWrites(stream: Duplex): Duplex {
  const connection = new Duplex({
    read: () => stream.resume(),
    write: (chunk: Buffer, _encoding, done) => (chunk.length > 0 ? stream.write(chunk, done) : done()),
    final: (done) => stream.end(done),
    destroy(error, done) {
      stream.destroy();
      done(error);
    },
  });
  stream.on('data', (chunk) => connection.push(chunk) || stream.pause());
  stream.on('end', () => connection.push(null)).on('close', () => connection.destroy());
  return connection.on('error', () => {});
}
