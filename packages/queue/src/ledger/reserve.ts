import type { Money, ProviderLimits, StopReason } from '@evalq/core';
import type { Redis } from 'ioredis';
import { script } from '../script.ts';
import { SHARED } from './shared.ts';

export interface LedgerClaim extends ProviderLimits {
  id: string;
  run: string;
  attempt: string;
  provider: string;
  /** `provider/model` */
  model: string;
  amount: Money;
  tokens: number;
}

/** `lost`: the ledger, the attempt or this id is gone, so nothing may be sent. `wait` says for how long. */
export type Verdict =
  ['granted'] | ['wait', number] | ['stopped', StopReason] | ['halted', string] | ['lost'];

// Grants money and provider capacity together, or neither. A request is granted only if everything that waits
// before it would still fit, so nobody is overtaken to their cost.
// Arguments: claim as JSON, place in line, lease in ms. Result: a Verdict.
const run = script<Verdict>(`${SHARED}
local claim = cjson.decode(ARGV[1])
local id, run, provider = claim.id, P .. 'run:' .. claim.run, P .. 'provider:' .. claim.provider

local function refuse(...)
  if leaveLine(provider, id) then callNext(provider) end
  return {...}
end

lapseReservations(now)
if call('HEXISTS', P .. 'reservations', id) == 1 then return {'granted'} end
local state, stopped, deadline, cap, spent, reserved, open, largest = unpack(call('HMGET', run,
  'state', 'stop', 'deadline_at', 'cap', 'spent', 'reserved', 'open', 'largest'))
if state ~= 'running' or call('EXISTS', P .. 'closed:' .. id) == 1 or not holdsLease(run, claim.attempt) then
  return refuse('lost')
end
stopped = stopReason(run, stopped, deadline)
if stopped and stopped ~= 'budget' then return refuse('stopped', stopped) end
local halt = call('HGET', run .. ':halts', claim.model)
if halt then return refuse('halted', halt) end
-- What is spent never comes back, so this request could wait for ever.
if cap and claim.amount > cap - spent then return refuse('stopped', stop(run, 'budget')) end

local line = provider .. ':line'
local crowded = call('EXISTS', line) == 1
local money, requests, tokens = claim.amount, 1, claim.tokens
if crowded then
  call('HSETNX', provider .. ':waiting', id, '{"lease":0}')
  call('ZADD', line, 'NX', ARGV[2], id)
  for _, waiter in ipairs(waitersBefore(provider, id)) do
    if waiter.run == claim.run then money = money + waiter.amount end
    -- One that waits for another run's money has no use for the provider yet.
    if waiter.run == claim.run or waiter.funded then
      requests, tokens = requests + 1, tokens + waiter.tokens
    end
  end
end

local function wait(ms, funded)
  call('ZADD', line, 'NX', ARGV[2], id)
  call('HSET', provider .. ':waiting', id, cjson.encode(
    {run = claim.run, amount = claim.amount, tokens = claim.tokens, funded = funded, lease = now + 3000}))
  return {'wait', math.ceil(math.min(ms, 500))}
end

if cap and money > cap - spent - reserved then return wait(250, false) end

local paused, busy, nextRequest = unpack(call('HMGET', provider, 'paused_until', 'open', 'next_request'))
if paused and tonumber(paused) > now then return wait(paused - now, true) end
if claim.max_concurrent and (busy or 0) + requests > claim.max_concurrent then return wait(250, true) end

-- Requests are spread evenly, over 61 s so that a small burst and some jitter on the way still fit any minute.
local interval = claim.requests_per_minute and 61000 / claim.requests_per_minute
if interval then
  nextRequest = math.max(tonumber(nextRequest) or 0, now)
  local early = nextRequest + (requests - 1) * interval - now - 100
  if early > 0 then return wait(early, true) end
end

if claim.tokens_per_minute then
  for _, old in ipairs(call('ZRANGEBYSCORE', provider .. ':window', '-inf', now)) do
    call('HINCRBY', provider, 'tokens', 0 - call('HGET', provider .. ':tokens', old))
    call('HDEL', provider .. ':tokens', old)
    call('ZREM', provider .. ':window', old)
  end
  local used = tonumber(call('HGET', provider, 'tokens')) or 0
  -- A worst case above the whole limit goes alone.
  if used + tokens > claim.tokens_per_minute and (used > 0 or requests > 1) then return wait(250, true) end
  call('HINCRBY', provider, 'tokens', claim.tokens)
end

if interval then call('HSET', provider, 'next_request', nextRequest + interval) end
if claim.max_concurrent then call('HINCRBY', provider, 'open', 1) end
call('HSET', run, 'reserved', reserved + claim.amount, 'open', open + 1,
  'largest', math.max(largest, claim.amount))
call('HSET', P .. 'reservations', id, ARGV[1])
call('ZADD', P .. 'leases', now + ARGV[3], id)
if crowded then
  leaveLine(provider, id)
  callNext(provider)
end
return {'granted'}
`);

export function reserve(redis: Redis, claim: LedgerClaim, place: number, leaseMs: number): Promise<Verdict> {
  return run(redis, JSON.stringify(claim), place, leaseMs);
}
