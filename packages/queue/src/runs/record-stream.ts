import type { Redis } from 'ioredis';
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
export async function pendingRecords(redis: Redis, runId: string): Promise<RecordBatch> {
  const key = keys.runPart(runId, 'records');
  const entries = await redis.xrange(key, '-', '+', 'COUNT', BATCH);
  return {
    lines: entries.map(([, [, line = '']]) => line),
    more: entries.length === BATCH,
    async acknowledge() {
      await redis.xdel(key, ...entries.map(([id]) => id));
    },
  };
}
