import type { Money, StopReason } from '@evalq/core';
import type { Redis } from 'ioredis';
import { script } from '../script.ts';
import { SHARED } from './shared.ts';

// Arguments: run, reason. Result: 1, or 0 if it is not running.
const stopScript = script<0 | 1>(`${SHARED}
local run = P .. 'run:' .. ARGV[1]
if call('HGET', run, 'state') ~= 'running' then return 0 end
stop(run, ARGV[2])
return 1
`);

// Charges what dead workers left open, and seals a run that has nothing more to come: from then on its ledger
// and its records are final. Arguments: run. Result: the run's state.
const sweepScript = script<'running' | 'sealed' | 'finished' | null>(`${SHARED}
local run = P .. 'run:' .. ARGV[1]
lapseReservations(now)
local state, stopped, deadline, done, total, open, queuing = unpack(call('HMGET', run,
  'state', 'stop', 'deadline_at', 'done', 'total', 'open', 'queuing_until'))
if state ~= 'running' then return state end
lapseAttempts(run, now)
local over = done == total or stopReason(run, stopped, deadline)
if not over or open ~= '0' or call('EXISTS', run .. ':attempts') == 1 or tonumber(queuing) > now then
  return state
end
call('HSET', run, 'state', 'sealed', 'finished_at', now)
announce('runs')
return 'sealed'
`);

// Ends every lease at once. Arguments: run. Result: none.
const lapseScript = script<null>(`${SHARED}
local run = P .. 'run:' .. ARGV[1]
lapseReservations('+inf')
lapseAttempts(run, '+inf')
if call('EXISTS', run) == 1 then call('HSET', run, 'queuing_until', 0) end
`);

// Arguments: run, cap. Result: 1, or 0 if the run has stopped or has no cap.
const raiseScript = script<0 | 1>(`${SHARED}
local run = P .. 'run:' .. ARGV[1]
local state, stopped, cap = unpack(call('HMGET', run, 'state', 'stop', 'cap'))
if state ~= 'running' or stopped or not cap then return 0 end
call('HSET', run, 'cap', math.max(cap, ARGV[2]))
return 1
`);

export async function stopRun(redis: Redis, runId: string, reason: StopReason): Promise<boolean> {
  return (await stopScript(redis, runId, reason)) === 1;
}

export function sweepRun(redis: Redis, runId: string) {
  return sweepScript(redis, runId);
}

/** Only for a private Redis, where the one process that held leases is known to be dead. */
export async function lapseLeases(redis: Redis, runId: string): Promise<void> {
  await lapseScript(redis, runId);
}

export async function raiseCap(redis: Redis, runId: string, cap: Money): Promise<boolean> {
  return (await raiseScript(redis, runId, cap)) === 1;
}
