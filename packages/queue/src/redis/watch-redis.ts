import type { Redis } from 'ioredis';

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
