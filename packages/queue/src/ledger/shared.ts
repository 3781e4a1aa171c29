import { keys, PREFIX } from '../keys.ts';

/**
 * The Lua that every ledger script starts with.
 *
 *   run:<id>                hash  state, generation, stop, cap, spent, reserved, open, committed, counters
 *   run:<id>:attempts       hash  attempt -> what it is still expected to spend
 *   run:<id>:leases         zset  attempt by the end of its lease
 *   run:<id>:lanes          hash  "<lane>:<figure>", for admission
 *   run:<id>:lapsed         hash  reservation -> amount charged when its lease ran out
 *   reservations, leases    hash and zset of every open reservation, of all runs
 *   closed:<reservation>    marks an id as used, so that a late copy of its `reserve` opens nothing
 *   provider:<name>         hash  open, tokens, paused_until, next_request
 *   provider:<name>:window  zset  reservation by when its tokens stop counting (amounts in :tokens)
 *   provider:<name>:line    zset  waiting reservations in their order (details in :waiting)
 *
 * Decrements are written `0 - n`: `-n` can be a negative zero, which HINCRBY refuses.
 */
export const SHARED = `
local call, P = redis.call, '${PREFIX}'
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function announce(names) call('PUBLISH', '${keys.events}', names) end

local function stop(run, reason)
  local current = call('HGET', run, 'stop')
  -- A run out of money lets its trials finish, so a harder stop may still follow.
  if current == reason or (current and current ~= 'budget' and reason ~= 'leak') then return current end
  call('HSET', run, 'stop', reason)
  if reason == 'budget' then call('HSET', run, 'cap_reached', 1) end
  announce('runs idle')
  return reason
end

local function stopReason(run, current, deadline)
  if deadline and now >= tonumber(deadline) then return stop(run, 'deadline') end
  return current
end

local function callNext(provider)
  local first = call('ZRANGE', provider .. ':line', 0, 3)
  if #first > 0 then announce('turn:' .. table.concat(first, ' turn:')) end
end

local function leaveLine(provider, id)
  call('HDEL', provider .. ':waiting', id)
  return call('ZREM', provider .. ':line', id) == 1
end

-- Those who wait for the provider, in order, up to the one named. Waiters that stopped asking are dropped.
local function waitersBefore(provider, own)
  local waiters = {}
  for _, id in ipairs(call('ZRANGE', provider .. ':line', 0, -1)) do
    if id == own then break end
    local waiter = cjson.decode(call('HGET', provider .. ':waiting', id))
    if waiter.lease < now then leaveLine(provider, id) else waiters[#waiters + 1] = waiter end
  end
  return waiters
end

local function close(id, claim, cost, tokens, unconfirmed)
  local run, provider = P .. 'run:' .. claim.run, P .. 'provider:' .. claim.provider
  call('HDEL', P .. 'reservations', id)
  call('ZREM', P .. 'leases', id)
  if claim.max_concurrent then call('HINCRBY', provider, 'open', -1) end
  if claim.tokens_per_minute then
    call('HINCRBY', provider, 'tokens', tokens - claim.tokens)
    call('HSET', provider .. ':tokens', id, tokens)
    call('ZADD', provider .. ':window', now + 60000, id)
  end
  callNext(provider)

  local ledger = call('HMGET', run, 'reserved', 'open', 'spent', 'cap')
  if not ledger[1] then return end
  call('HSET', run, 'reserved', ledger[1] - claim.amount, 'open', ledger[2] - 1, 'spent', ledger[3] + cost)
  if unconfirmed then call('HINCRBY', run, 'unconfirmed', cost) end
  local expected = ledger[4] and tonumber(call('HGET', run .. ':attempts', claim.attempt))
  if expected then
    local used = math.min(expected, cost)
    call('HSET', run .. ':attempts', claim.attempt, expected - used)
    call('HINCRBY', run, 'committed', 0 - used)
  end
end

local function markClosed(id) call('SET', P .. 'closed:' .. id, 1, 'PX', 120000) end

-- Nobody knows what became of a dead worker's request, so it costs all that it could have.
local function lapseReservations(before)
  for _, id in ipairs(call('ZRANGEBYSCORE', P .. 'leases', '-inf', before)) do
    local claim = cjson.decode(call('HGET', P .. 'reservations', id))
    close(id, claim, claim.amount, claim.tokens, true)
    markClosed(id)
    call('HSET', P .. 'run:' .. claim.run .. ':lapsed', id, claim.amount)
  end
end

local function endAttempt(run, attempt)
  local expected = call('HGET', run .. ':attempts', attempt)
  if not expected then return false end
  call('HDEL', run .. ':attempts', attempt)
  call('ZREM', run .. ':leases', attempt)
  if expected ~= '0' then call('HINCRBY', run, 'committed', 0 - expected) end
  return true
end

-- An attempt's id starts with its lane.
local function abandonAttempt(run, attempt)
  if endAttempt(run, attempt) then
    call('HINCRBY', run .. ':lanes', string.match(attempt, '^%d+') .. ':started', -1)
  end
end

local function holdsLease(run, attempt)
  return (tonumber(call('ZSCORE', run .. ':leases', attempt)) or 0) > now
end

local function lapseAttempts(run, before)
  for _, attempt in ipairs(call('ZRANGEBYSCORE', run .. ':leases', '-inf', before)) do
    abandonAttempt(run, attempt)
  end
end
`;
