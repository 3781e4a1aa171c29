import type { Money, StopReason } from '@evalq/core';
import type { Redis } from 'ioredis';
import { type Fence, fencedScript } from '../fleet/fence.ts';
import { script } from '../redis/script.ts';

type RunState = 'running' | 'sealed' | 'finished';

const stopScript = script<{ run: string; reason: StopReason }, boolean>('ledger/lua/stop.lua');
const sweepScript = fencedScript<{ run: string }, RunState | undefined>('ledger/lua/sweep.lua');
const expireScript = script<{ run: string }>('ledger/lua/expire-leases.lua');
const raiseScript = script<{ run: string; cap: Money }, boolean>('ledger/lua/raise-cap.lua');

/** False if the run is not running. */
export function stopRun(redis: Redis, run: string, reason: StopReason): Promise<boolean> {
  return stopScript(redis, { run, reason });
}

/** Charges what dead workers left open, and seals the run if it has nothing more to come. */
export function sweepRun(redis: Redis, run: string, fence?: Fence): Promise<RunState | undefined> {
  return sweepScript(redis, fence, { run });
}

/** Only for a private Redis, where the one process that held leases is known to be dead. */
export function expireLeases(redis: Redis, run: string): Promise<void> {
  return expireScript(redis, { run });
}

/** False if the run has stopped or has no cap. */
export function raiseCap(redis: Redis, run: string, cap: Money): Promise<boolean> {
  return raiseScript(redis, { run, cap });
}
