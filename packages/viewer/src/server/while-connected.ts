import type { Redis } from '@evalq/queue';

/** Commands wait for ever while Redis is away. A page must be told instead. */
export async function whileConnected<Result>(redis: Redis, use: () => Promise<Result>): Promise<Result> {
  const lost = () => new Error('Redis does not answer; the viewer will go on once it is back.');
  if (redis.status !== 'ready') throw lost();
  let onClose = () => {};
  const closed = new Promise<never>((_, reject) => {
    onClose = () => reject(lost());
  });
  redis.setMaxListeners(0).once('close', onClose);
  try {
    return await Promise.race([use(), closed]);
  } finally {
    redis.off('close', onClose);
  }
}
