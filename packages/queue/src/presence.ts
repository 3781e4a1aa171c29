import type { Redis } from 'ioredis';
import type { Abilities } from './abilities.ts';
import { keys } from './keys.ts';
import { execute, script } from './script.ts';

export interface WorkerPresence extends Abilities {
  id: string;
  host: string;
  concurrency: number;
  busy: number;
  draining: boolean;
}

export interface CollectorPresence {
  id: string;
  host: string;
  /** What keeps it from storing a run, by run id. */
  troubles: Record<string, string>;
}

export async function announceWorker(redis: Redis, worker: WorkerPresence, ttlMs: number): Promise<void> {
  await execute(
    redis
      .multi()
      .set(keys.worker(worker.id), JSON.stringify(worker), 'PX', ttlMs)
      .sadd(keys.workers, worker.id),
  );
}

export async function withdrawWorker(redis: Redis, id: string): Promise<void> {
  await execute(redis.multi().del(keys.worker(id)).srem(keys.workers, id));
}

export async function liveWorkers(redis: Redis): Promise<WorkerPresence[]> {
  const ids = (await redis.smembers(keys.workers)).sort();
  const stored = ids.length > 0 ? await redis.mget(ids.map(keys.worker)) : [];
  const gone = ids.filter((_, index) => !stored[index]);
  if (gone.length > 0) await redis.srem(keys.workers, gone);
  return stored.flatMap((json) => (json ? [JSON.parse(json)] : []));
}

// Takes or keeps the one collector's place. Arguments: id, presence as JSON or '' to leave, lease in ms.
// Result: whether the place is the caller's.
const claim = script<0 | 1>(`
local current = redis.call('GET', '${keys.collector}')
if current and cjson.decode(current).id ~= ARGV[1] then return 0 end
if ARGV[2] == '' then redis.call('DEL', '${keys.collector}')
else redis.call('SET', '${keys.collector}', ARGV[2], 'PX', ARGV[3]) end
return 1
`);

export async function claimCollector(
  redis: Redis,
  own: CollectorPresence,
  leaseMs: number,
): Promise<boolean> {
  return (await claim(redis, own.id, JSON.stringify(own), leaseMs)) === 1;
}

export async function withdrawCollector(redis: Redis, id: string): Promise<void> {
  await claim(redis, id, '', 0);
}

export async function readCollector(redis: Redis): Promise<CollectorPresence | undefined> {
  const stored = await redis.get(keys.collector);
  return stored ? JSON.parse(stored) : undefined;
}

/** Only for a private Redis, where the process that announced them is known to be dead. */
export async function forgetServices(redis: Redis): Promise<void> {
  await redis.del(keys.collector, keys.workers, keys.requests);
}
