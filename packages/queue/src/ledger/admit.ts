import { modelName } from '@evalq/core';
import type { Redis } from 'ioredis';
import { type Lane, type Trial, trialId } from '../plan.ts';
import { script } from '../script.ts';
import { SHARED } from './shared.ts';

export interface Attempt {
  /** Starts with the lane's index. */
  id: string;
  run: string;
  generation: number;
  lane: Lane;
  trial: Trial;
}

/**
 * `go`, with the case as JSON, the ledger's time and, where a model that it needs is halted, that model and the
 * cause. `hold`: not yet. `moot`: recorded already, or its run has ended. `stopped`: its run takes no more.
 */
export type Admission = ['go', string, number, string?, string?] | ['hold'] | ['moot'] | ['stopped'];

/** Once this many requests of a run wait for a provider, more trials would only hold slots. */
const LONGEST_LINE = 2;

// Decides whether a trial may start, and if so leases an attempt at it.
// Arguments: run, generation, attempt, trial id, lane, case index, trial number, lease in ms, then provider and
// model of each model that it needs. Result: an Admission.
const run = script<Admission>(`${SHARED}
local run, attempt, lane = P .. 'run:' .. ARGV[1], ARGV[3], ARGV[5]
local lanes = run .. ':lanes'
local state, generation, stopped, deadline, cap, laneCount, caseCount, concurrency = unpack(call('HMGET', run,
  'state', 'generation', 'stop', 'deadline_at', 'cap', 'lanes', 'cases', 'concurrency'))

local function go(expected, ...)
  if call('HSETNX', run .. ':attempts', attempt, expected) == 1 then
    if expected > 0 then call('HINCRBY', run, 'committed', expected) end
    call('ZADD', run .. ':leases', now + ARGV[8], attempt)
    call('HINCRBY', lanes, lane .. ':started', 1)
  end
  return {'go', call('HGET', run .. ':cases', ARGV[6]), now, ...}
end

if state ~= 'running' or generation ~= ARGV[2] or call('SISMEMBER', run .. ':done', ARGV[4]) == 1 then
  return {'moot'}
end
if call('HEXISTS', run .. ':attempts', attempt) == 1 then return go(0) end
if stopReason(run, stopped, deadline) then return {'stopped'} end
if concurrency and call('ZCOUNT', run .. ':leases', now, '+inf') >= tonumber(concurrency) then return {'hold'} end

for i = 9, #ARGV, 2 do
  local halt = call('HGET', run .. ':halts', ARGV[i + 1])
  if halt then return go(0, ARGV[i + 1], halt) end
  local provider, waiting = P .. 'provider:' .. ARGV[i], 0
  if (tonumber(call('HGET', provider, 'paused_until')) or 0) > now then return {'hold'} end
  for _, waiter in ipairs(waitersBefore(provider)) do
    if waiter.run == ARGV[1] then waiting = waiting + 1 end
  end
  if waiting >= ${LONGEST_LINE} then return {'hold'} end
end

-- Between the mean and the dearest of the lane's finished trials; nil before the first.
local function usualCost(of)
  local count, sum, most = unpack(call('HMGET', lanes, of .. ':count', of .. ':sum', of .. ':most'))
  return count and math.ceil((sum / count + most) / 2)
end

-- What the lanes behind this one need to catch up. Leaving it to them keeps targets level when money runs out.
local function owed(position, ownCost)
  local total = 0
  for other = 0, laneCount - 1 do
    local at, cases, trials, started = unpack(call('HMGET', lanes,
      other .. ':position', other .. ':cases', other .. ':trials', other .. ':started'))
    if tonumber(at) < position then
      local behind = math.floor(math.min(trials, cases * position) - started)
      if behind > 0 then total = total + behind * (usualCost(other) or ownCost) end
    end
  end
  return total
end

if not cap or #ARGV == 8 then return go(0) end
lapseReservations(now)
lapseAttempts(run, now)
local position = string.format('%.8f', ARGV[7] - 1 + ARGV[6] / caseCount)
call('HSET', lanes, lane .. ':position', position)
local expected = usualCost(lane) or tonumber(call('HGET', lanes, lane .. ':guess'))
local spent, committed, largest = unpack(call('HMGET', run, 'spent', 'committed', 'largest'))
local debt = owed(tonumber(position), expected)
-- With nothing under way, the trial furthest behind gets whatever is left.
local alone = debt == 0 and call('EXISTS', run .. ':attempts') == 0
if not alone and expected > 0 and cap - spent < committed + debt + expected + largest then return {'hold'} end
return go(expected)
`);

export function admit(redis: Redis, attempt: Attempt, leaseMs: number): Promise<Admission> {
  const { id, generation, lane, trial } = attempt;
  const models = lane.models.flatMap((model) => [model.provider, modelName(model)]);
  return run(
    redis,
    attempt.run,
    generation,
    id,
    trialId(trial),
    lane.index,
    trial.case,
    trial.n,
    leaseMs,
    ...models,
  );
}
