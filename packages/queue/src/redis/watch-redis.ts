import type { Redis } from 'ioredis';

const SILENT_SECONDS = 4;

/**
 * Commands wait for ever while Redis is away, so someone has to notice. Calls `onSilence` each second of an
 * outage, with its length, and gives the function that stops watching.
 */
export function watchRedis(redis: Redis, onSilence: (seconds: number) => void): () => void {
  // Its own connection, where no large value can hold a ping up.
  const probe = redis.duplicate({ lazyConnect: true });
  probe.on('error', () => {});
  let unanswered = 0;
  const answered = () => {
    unanswered = 0;
  };
  const timer = setInterval(() => {
    if (unanswered++ > 0) onSilence(unanswered - 1);
    else probe.ping().then(answered, answered);
  }, 1000);
  return () => {
    clearInterval(timer);
    probe.disconnect();
  };
}

/** For a caller that cannot wait out an outage: rejects once Redis has closed the connection or fallen silent. */
export async function whileConnected<Result>(redis: Redis, use: () => Promise<Result>): Promise<Result> {
  const outage = () => new Error('Redis does not answer.');
  if (redis.status !== 'ready') throw outage();
  let giveUp = () => {};
  const lost = new Promise<never>((_, reject) => {
    giveUp = () => reject(outage());
  });
  redis.setMaxListeners(0).once('close', giveUp);
  const stopWatching = watchRedis(redis, (seconds) => seconds >= SILENT_SECONDS && giveUp());
  try {
    return await Promise.race([use(), lost]);
  } finally {
    stopWatching();
    redis.off('close', giveUp);
  }
}
