import type { Redis } from 'ioredis';
import { withLaneQueues } from '../jobs/enqueue.ts';
import { keys, PREFIX, RUN_PARTS } from '../redis/keys.ts';
import { execute } from '../redis/script.ts';
import { releaseBlobs } from './blobs.ts';
import type { Plan } from './plan.ts';
import { type RunStatus, readPlan } from './read-run.ts';

const REMAINS_SECONDS = 86_400;

/** Clears a run that is safe on disk out of Redis. Its status and report stay for `keepSeconds`. */
export async function retireRun(
  redis: Redis,
  { id, generation, total, done, skipped, stop }: RunStatus,
  plan: Plan,
  keepSeconds: number,
): Promise<void> {
  await withLaneQueues(redis, { id, generation, lanes: plan.lanes }, (queues) =>
    Promise.all(queues.map((queue) => queue.remove())),
  );
  await releaseBlobs(redis, plan.spec.blobs, id, keepSeconds);
  await execute(
    redis
      .multi()
      .hset(keys.run(id), {
        state: 'finished',
        done: total,
        skipped: skipped + total - done,
        ...(stop && { stop }),
      })
      .expire(keys.run(id), keepSeconds)
      .unlink(RUN_PARTS.map((part) => keys.runPart(id, part)))
      .zrem(keys.activeRuns, id)
      .publish(keys.events, 'runs'),
  );
}

/** For a run whose ledger has vanished: it can never go on, so nothing should wait for it or be kept for it. */
export async function forgetRun(redis: Redis, id: string): Promise<void> {
  await releaseBlobs(redis, (await readPlan(redis, id))?.spec.blobs ?? [], id);
  for await (const found of redis.scanStream({ match: `${PREFIX}*:${id}*`, count: 1000 })) {
    await Promise.all(found.map((key: string) => redis.expire(key, REMAINS_SECONDS)));
  }
  await redis.zrem(keys.activeRuns, id);
}
