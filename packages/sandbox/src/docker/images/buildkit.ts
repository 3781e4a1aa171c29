import { randomUUID } from 'node:crypto';
import { createServer, type ServerHttp2Stream } from 'node:http2';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs/minimal.js';
import { type Client, dial, statusOf, withTimeout } from '../api/client.ts';
import type { Environment } from '../api/endpoint.ts';
import { loginAt } from '../api/registry-login.ts';

const HEALTH = '/grpc.health.v1.Health/Check';
const CREDENTIALS = '/moby.filesync.v1.Auth/Credentials';
const GRPC = { ':status': 200, 'content-type': 'application/grpc' };
const UNIMPLEMENTED = '12';
/** A flag for compression, and the message's length. */
const PREFIX_BYTES = 5;
const SERVING = 1;

/**
 * BuildKit pulls base images only for a client that it can call back for logins, over gRPC. dockerode's own
 * session reads .proto files from its directory, which a bundle lacks, and gives one login to every registry.
 * Undefined where the engine has no BuildKit.
 */
export async function openSession({
  docker,
  env,
}: Client): Promise<{ id: string; close(): void } | undefined> {
  const id = randomUUID();
  const headers = {
    Upgrade: 'h2c',
    'X-Docker-Expose-Session-Uuid': id,
    'X-Docker-Expose-Session-Name': 'evalq',
    'X-Docker-Expose-Session-Grpc-Method': CREDENTIALS,
  };
  const request = {
    path: '/session',
    method: 'POST',
    hijack: true,
    headers,
    statusCodes: { 101: true },
  } as const;
  const socket = await withTimeout(dial<Duplex>(docker, request)).catch((error) => {
    if (statusOf(error) === undefined) throw error;
  });
  if (!socket) return undefined;
  socket.on('error', () => {});
  serveSession(socket, env);
  return { id, close: () => socket.destroy() };
}

export function serveSession(socket: Duplex, env: Environment): void {
  createServer()
    .on('stream', (stream, headers) => {
      stream.on('error', () => {});
      answer(stream, headers[':path'], env).catch(() => stream.destroy());
    })
    .emit('connection', socket);
}

/** What the build's commands printed, from one of BuildKit's progress messages. */
export function outputOf(trace: string): string {
  const logs = fieldsOf(Buffer.from(trace, 'base64'), 3);
  return logs.flatMap((log) => fieldsOf(log, 4)).join('');
}

async function answer(
  stream: ServerHttp2Stream,
  method: string | undefined,
  env: Environment,
): Promise<void> {
  const request = (await buffer(stream.iterator({ destroyOnReturn: false }))).subarray(PREFIX_BYTES);
  const reply = protobuf.Writer.create();
  if (method === HEALTH) {
    reply.uint32(tag(1, 'number')).uint32(SERVING);
  } else if (method === CREDENTIALS) {
    const login = await loginAt(String(fieldsOf(request, 1)[0]), env);
    // A secret with no user is an identity token.
    reply.uint32(tag(1, 'bytes')).string(login?.username ?? '');
    reply.uint32(tag(2, 'bytes')).string(login?.identitytoken ?? login?.password ?? '');
  } else {
    return stream.respond({ ...GRPC, 'grpc-status': UNIMPLEMENTED }, { endStream: true });
  }
  const message = reply.finish();
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  stream.respond(GRPC, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
  stream.end(Buffer.concat([prefix, message]));
}

function tag(field: number, type: 'number' | 'bytes'): number {
  return (field << 3) | (type === 'bytes' ? 2 : 0);
}

/** Each value of a protobuf message's field of bytes, text or messages. */
function fieldsOf(message: Buffer, field: number): Buffer[] {
  const reader = protobuf.Reader.create(message);
  const values: Buffer[] = [];
  while (reader.pos < reader.len) {
    const found = reader.uint32();
    if (found === tag(field, 'bytes')) values.push(Buffer.from(reader.bytes()));
    else reader.skipType(found & 7);
  }
  return values;
}
