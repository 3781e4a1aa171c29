import type { Redis } from 'ioredis';
import { keys } from './keys.ts';
import { script } from './script.ts';

/** How long a blob that nothing holds is kept: for the run about to hold it, or the next like it. */
const LOOSE_SECONDS = 3600;

// Arguments: blob key. Result: whether it exists.
const touch = script<0 | 1>(`
if redis.call('TTL', ARGV[1]) >= 0 then redis.call('EXPIRE', ARGV[1], ${LOOSE_SECONDS}) end
return redis.call('EXISTS', ARGV[1])
`);

// Arguments: blob key, holder, 'hold' or the seconds to keep it once nobody does. Result: none.
const change = script<null>(`
local holders = ARGV[1] .. ':holders'
redis.call(ARGV[3] == 'hold' and 'SADD' or 'SREM', holders, ARGV[2])
if redis.call('EXISTS', holders) == 1 then redis.call('PERSIST', ARGV[1])
else redis.call('EXPIRE', ARGV[1], ARGV[3]) end
`);

/** Uploads the blobs that Redis does not have yet. */
export async function storeBlobs(
  redis: Redis,
  hashes: readonly string[],
  read: (hash: string) => Promise<Buffer>,
): Promise<void> {
  for (const hash of hashes) {
    const key = keys.blob(hash);
    if (!(await touch(redis, key))) await redis.set(key, await read(hash), 'EX', LOOSE_SECONDS, 'NX');
  }
}

export async function readBlob(redis: Redis, hash: string): Promise<Buffer> {
  const blob = await redis.getBuffer(keys.blob(hash));
  if (!blob) throw new Error(`blob ${hash} is missing from Redis`);
  return blob;
}

/** A blob does not expire while a run or a schedule holds it. */
export async function holdBlobs(redis: Redis, hashes: readonly string[], holder: string): Promise<void> {
  await Promise.all(hashes.map((hash) => change(redis, keys.blob(hash), holder, 'hold')));
}

export async function releaseBlobs(
  redis: Redis,
  hashes: readonly string[],
  holder: string,
  keepSeconds = LOOSE_SECONDS,
): Promise<void> {
  await Promise.all(hashes.map((hash) => change(redis, keys.blob(hash), holder, keepSeconds)));
}
