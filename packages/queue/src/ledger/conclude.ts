import { isCounted, paidFor, type TrialResult } from '@evalq/core';
import type { Compressed } from '@evalq/core/contents';
import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';
import { trialId } from '../runs/plan.ts';
import type { TrialAttempt } from './admit.ts';

const publishScript = script<object, boolean>('ledger/lua/publish.lua');
const abandonScript = script<{ run: string; attempt: string; trial: string }>('ledger/lua/abandon.lua');
const endCleanupScript = script<{ run: string; attempt: string }>('ledger/lua/end-cleanup.lua');

/**
 * Ends the attempt and queues its record for the collector. False if the trial still needs a record.
 * With `cleanupMs`, the run is not sealed until `endCleanup` is called or that time has passed.
 */
export function publishRecord(
  redis: Redis,
  { id, run, generation, lane, trial }: TrialAttempt,
  result: TrialResult,
  record: string,
  { contents = [], cleanupMs }: { contents?: readonly Compressed[]; cleanupMs?: number } = {},
): Promise<boolean> {
  // Admission learns a lane's usual cost from these, so a reused answer must not pass for a cheap one.
  const isTypical = isCounted(result) && (result.reused_cost === undefined || lane.gradesOnly);
  const args = {
    run,
    generation,
    attempt: id,
    trial: trialId(trial),
    lane: lane.index,
    record,
    cleanupMs,
    status: result.status,
    cost: isTypical ? paidFor(result) : undefined,
  };
  return publishScript(redis, args, ...contents.flatMap(({ hash, bytes }) => [hash, bytes]));
}

export function abandonAttempt(redis: Redis, attempt: TrialAttempt): Promise<void> {
  return abandonScript(redis, { run: attempt.run, attempt: attempt.id, trial: trialId(attempt.trial) });
}

export function endCleanup(redis: Redis, attempt: TrialAttempt): Promise<void> {
  return endCleanupScript(redis, { run: attempt.run, attempt: attempt.id });
}
