import type { Redis } from 'ioredis';
import { fencedWrite, type RunFence } from '../fleet/fence.ts';
import { keys } from '../redis/keys.ts';

const BATCH = 250;

export interface RecordBatch {
  /** Each a record as one line of JSON. */
  lines: string[];
  more: boolean;
  /** Drops them from Redis: call it only once they are on disk. */
  acknowledge(): Promise<void>;
}

/** The oldest records that the collector has not acknowledged. */
export async function pendingRecords(redis: Redis, fence: RunFence): Promise<RecordBatch> {
  const key = keys.runPart(fence.run, 'records');
  const entries = await redis.xrange(key, '-', '+', 'COUNT', BATCH);
  return {
    lines: entries.map(([, [, line = '']]) => line),
    more: entries.length === BATCH,
    acknowledge: () => fencedWrite(redis, fence, ['XDEL', key, ...entries.map(([id]) => id)]),
  };
}
