import {
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';

// A lock that ends with its process: on a run, whose cap two processes would each spend, and on pruning. It is a link,
// `claim-<n>`, whose text names its owner. Of two processes that find lock n dead, only one can make n + 1.
// Beside it, `.address` says where the owner's Redis listens, `.cancel` asks it to stop, and `.done` ends it.

const HEARTBEAT_MS = 250;
const STALE_MS = 30_000;

export interface Owner {
  /** Absent until its Redis is up, and where that is out of this process's reach. */
  address?: string;
  cancel(): void;
}

export interface ProcessLock {
  publish(address: string): void;
  /** Aborts at `evalq cancel`. */
  cancelled: AbortSignal;
  release(): void;
}

/** The process that holds the lock now, if one does. */
export function findOwner(directory: string): Owner | undefined {
  return ownerOf(lockPath(directory, lastLock(directory)));
}

/** Undefined where another process holds it. `onLost` is called if another later takes it, believing this one dead. */
export function takeLock(directory: string, onLost: () => void): ProcessLock | undefined {
  const last = lastLock(directory);
  if (ownerOf(lockPath(directory, last))) return undefined;
  const path = lockPath(directory, last + 1);
  mkdirSync(directory, { recursive: true });
  try {
    symlinkSync(`${process.pid}@${processSpace()}`, path);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return undefined;
    throw error;
  }

  const cancelling = new AbortController();
  const heartbeat = setInterval(() => {
    if (statsOf(lockPath(directory, last + 2))) onLost();
    if (existsSync(`${path}.cancel`)) cancelling.abort();
    if (statsOf(path)) lutimesSync(path, new Date(), new Date());
  }, HEARTBEAT_MS);
  return {
    cancelled: cancelling.signal,
    publish(address) {
      writeFileSync(`${path}.draft`, address, { mode: 0o600 });
      renameSync(`${path}.draft`, `${path}.address`);
    },
    release() {
      clearInterval(heartbeat);
      if (existsSync(directory)) writeFileSync(`${path}.done`, '');
    },
  };
}

function ownerOf(path: string): Owner | undefined {
  const stats = statsOf(path);
  if (!stats || existsSync(`${path}.done`)) return undefined;
  const cancel = () => writeFileSync(`${path}.cancel`, '');
  const beating = Date.now() - stats.mtimeMs < STALE_MS;
  const [pid, space] = readlinkSync(path).split('@');
  // For a process of another machine, container or user, only the heartbeat can be checked.
  if (space !== processSpace()) return beating ? { cancel } : undefined;

  if (!isAlive(Number(pid))) return undefined;
  const address = existsSync(`${path}.address`) ? readFileSync(`${path}.address`, 'utf8') : undefined;
  // A live pid with no heartbeat is a suspended owner if its socket still exists, and otherwise a reused pid.
  return beating || (address && existsSync(address.replace(/\?.*/, ''))) ? { address, cancel } : undefined;
}

/** Equal for two processes only if they share process ids and can read each other's files. */
function processSpace(): string {
  const linux = existsSync('/proc/self/ns/pid')
    ? [readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), readlinkSync('/proc/self/ns/pid')]
    : [];
  return [hostname(), process.getuid?.(), ...linux].join();
}

function lastLock(directory: string): number {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  return Math.max(0, ...names.map((name) => Number(/^claim-(\d+)/.exec(name)?.[1] ?? 0)));
}

function lockPath(directory: string, number: number): string {
  return join(directory, `claim-${number}`);
}

function statsOf(link: string) {
  return lstatSync(link, { throwIfNoEntry: false });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}
