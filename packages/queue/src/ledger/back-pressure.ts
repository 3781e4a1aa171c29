import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';

interface Backlog {
  /** Of finished trials that wait for the collector. */
  bytes: number;
  holdingBack: boolean;
  memory: { used: number; max: number };
}

const backlogScript = script<object, Backlog>('ledger/lua/read-backlog.lua');

/** Redis refuses a write a little before `used_memory` shows the limit. */
const FULL_SHARE = 0.98;

const megabytes = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MB`;

/** Why workers start no trials for lack of room in Redis, if that is so. The words stay the same while it lasts. */
export async function readBackPressure(redis: Redis): Promise<string | undefined> {
  const { bytes, holdingBack, memory } = await backlogScript(redis, {});
  const limit = `maxmemory is ${megabytes(memory.max)}`;
  const waiting = 'workers start no trial until the collector has stored the finished ones';
  if (memory.max > 0 && memory.used >= memory.max * FULL_SHARE) {
    return `Redis is full (${limit}): ${bytes > 0 ? waiting : 'raise maxmemory, or cancel a run'}`;
  }
  if (!holdingBack) return undefined;
  return memory.max > 0 && memory.used >= memory.max / 2
    ? `Redis is nearly full (${limit}): ${waiting}`
    : `too many finished trials wait in Redis: ${waiting}`;
}
