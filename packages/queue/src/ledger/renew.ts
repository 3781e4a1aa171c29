import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';
import { trialId } from '../runs/plan.ts';
import type { TrialAttempt } from './admit.ts';

const renewScript = script<object, boolean>('ledger/lua/renew.lua');

/** False if the attempt has lost its trial. */
export function renew(
  redis: Redis,
  attempt: TrialAttempt,
  reservations: Iterable<string>,
  leaseMs: number,
): Promise<boolean> {
  return renewScript(redis, {
    run: attempt.run,
    attempt: attempt.id,
    trial: trialId(attempt.trial),
    reservations: [...reservations],
    leaseMs,
  });
}
