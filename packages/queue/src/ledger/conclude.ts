import { isCounted, type TrialResult } from '@evalq/core';
import type { Redis } from 'ioredis';
import { trialId } from '../plan.ts';
import { script } from '../script.ts';
import type { Attempt } from './admit.ts';
import { SHARED } from './shared.ts';

// Ends an attempt and queues its record, unless the trial has one in this generation. An attempt that outlived
// its lease is not believed: its worker was frozen or cut off, and that may be what it took for a time-out.
// Arguments: run, generation, attempt, trial id, lane, record as JSON, status, cost if it counts.
// Result: 1, or 0 if the trial still needs a record.
const publishScript = script<0 | 1>(`${SHARED}
local run, lanes, lane = P .. 'run:' .. ARGV[1], P .. 'run:' .. ARGV[1] .. ':lanes', ARGV[5]
local state, generation, stopped, total, cap = unpack(call('HMGET', run,
  'state', 'generation', 'stop', 'total', 'cap'))
if state ~= 'running' or generation ~= ARGV[2] then return 1 end
local done = call('SISMEMBER', run .. ':done', ARGV[4])
if done == 1 or not holdsLease(run, ARGV[3]) then
  abandonAttempt(run, ARGV[3])
  return done
end

call('XADD', run .. ':records', '*', 'record', ARGV[6])
call('SADD', run .. ':done', ARGV[4])
endAttempt(run, ARGV[3])
call('HINCRBY', run, ARGV[7], 1)
if cap and ARGV[8] ~= '' then
  local count, sum, most = unpack(call('HMGET', lanes, lane .. ':count', lane .. ':sum', lane .. ':most'))
  call('HSET', lanes, lane .. ':count', (count or 0) + 1, lane .. ':sum', (sum or 0) + ARGV[8],
    lane .. ':most', math.max(most or 0, ARGV[8]))
end
if call('HINCRBY', run, 'done', 1) == tonumber(total) or stopped then announce('idle') end
return 1
`);

// Ends an attempt that leaves no record. Arguments: run, attempt. Result: none.
const abandonScript = script<null>(`${SHARED}
abandonAttempt(P .. 'run:' .. ARGV[1], ARGV[2])
`);

export async function publishRecord(
  redis: Redis,
  { id, run, generation, lane, trial }: Attempt,
  result: TrialResult,
  line: string,
): Promise<boolean> {
  const cost = isCounted(result) ? result.cost + result.judge_cost : '';
  const args = [run, generation, id, trialId(trial), lane.index, line, result.status, cost];
  return (await publishScript(redis, ...args)) === 1;
}

export async function abandonAttempt(redis: Redis, attempt: Attempt): Promise<void> {
  await abandonScript(redis, attempt.run, attempt.id);
}
