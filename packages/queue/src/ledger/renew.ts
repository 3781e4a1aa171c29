import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';

const renewScript = script<object, boolean>('ledger/lua/renew.lua');

/** False if the attempt's lease has expired. */
export function renew(
  redis: Redis,
  attempt: { run: string; id: string },
  reservations: Iterable<string>,
  leaseMs: number,
): Promise<boolean> {
  return renewScript(redis, {
    run: attempt.run,
    attempt: attempt.id,
    reservations: [...reservations],
    leaseMs,
  });
}
