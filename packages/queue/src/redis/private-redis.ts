import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { tail } from '@evalq/core';

export interface PrivateRedis {
  address: string;
  /** Resolves, with the end of the server's log, if it ends without being told to. */
  lost: Promise<string>;
  stop(): Promise<void>;
}

const NOT_INSTALLED = 127;

// The shell ends the server and removes its socket when our end of stdin closes, which a SIGKILL does too.
const WATCHDOG = `
sockets=$1; shift
trap 'rm -rf "$sockets"' EXIT
server=$(command -v redis-server || command -v valkey-server) || exit ${NOT_INSTALLED}
exec 3<&0
"$server" "$@" & pid=$!
(read -r _ <&3; kill -9 $pid) >/dev/null 2>&1 &
wait $pid 2>/dev/null`;

/** Starts a durable Redis of this process's own over `directory`; undefined where none is installed. */
export async function startPrivateRedis(directory: string): Promise<PrivateRedis | undefined> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  // A socket's path may be about 100 bytes at most, so it cannot live beside the data.
  const sockets = await mkdtemp(join(tmpdir().length < 60 ? tmpdir() : '/tmp', 'evalq-'));
  const address = join(sockets, 'redis.sock');
  const settings = {
    port: '0',
    unixsocket: address,
    dir: resolve(directory),
    save: '',
    appendonly: 'yes',
    appendfsync: 'always',
    'maxmemory-policy': 'noeviction',
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  // Its own process group keeps the terminal's Ctrl+C from it: the report still has to pass through.
  const child = spawn('/bin/sh', ['-c', WATCHDOG, 'evalq-redis', sockets, ...flags], {
    detached: true,
    env: { PATH: process.env.PATH },
  });
  child.stdin.on('error', () => {});

  let log = '';
  const ready = new Promise<'ready'>((resolve) => {
    const listen = (chunk: Buffer) => {
      log = tail(log + chunk, 1000);
      if (/ready to accept connections/i.test(log)) resolve('ready');
    };
    child.stdout.on('data', listen);
    child.stderr.on('data', listen);
  });
  const exited = once(child, 'exit');
  if ((await Promise.race([ready, exited])) !== 'ready') {
    child.stdin.end();
    if (child.exitCode === NOT_INSTALLED) return undefined;
    throw new Error(`the private Redis did not start:\n${log.trim()}`);
  }

  let stopping = false;
  return {
    address,
    lost: exited.then(() => (stopping ? new Promise<never>(() => {}) : log.trim())),
    async stop() {
      stopping = true;
      child.stdin.end();
      await exited;
    },
  };
}
