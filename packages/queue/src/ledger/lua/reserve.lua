-- Grants money and provider capacity together, or neither. A request is granted only if everything that waits before
-- it would still fit, so nobody is overtaken to their cost.
--
-- Keys:      run:<run> and its :leases, :owners, :halts; reservations, leases, closed:<id>; provider:<name> and its
--            :line, :waiting, :window, :tokens, :breaker
-- Arguments: request (a LedgerRequest as JSON, stored as it is), place (in line; lower goes first), leaseMs
-- Result:    a ReserveResult (see reserve.ts)

-- @include ledger/lua/shared.lua
-- @include ledger/lua/breaker.lua

-- A request this many times its model's average is oversized.
local OVERSIZED_FACTOR = 4

local request = cjson.decode(args.request)
local id, run, provider = request.id, runKey(request.run), providerKey(request.provider)

local function refuse(result)
  if leaveLine(provider, id) then notifyWaiters(provider) end
  return result
end

expireReservations(now)
if call('HEXISTS', PREFIX .. 'reservations', id) == 1 then return {status = 'granted', at = now} end
local state, stopped, deadline, cap, spent, reserved, open, largest = unpack(call('HMGET', run,
  'state', 'stop', 'deadline_at', 'cap', 'spent', 'reserved', 'open', 'largest'))
if state ~= 'running' or call('EXISTS', PREFIX .. 'closed:' .. id) == 1
  or not keepsLease(run, request.attempt, request.trial, args.leaseMs) then
  return refuse({status = 'lost'})
end
stopped = stopReason(run, stopped, deadline)
if stopped and stopped ~= 'budget' then return refuse({status = 'stopped', reason = stopped}) end
local halt = call('HGET', run .. ':halts', request.model)
if halt then return refuse({status = 'halted', cause = halt}) end

-- Whether this request is the exception, and what is left would still pay for ordinary ones.
local function isOversized(left)
  local count, sum = unpack(call('HMGET', run, 'granted:' .. request.model, 'granted_sum:' .. request.model))
  if not count then return request.amount > tonumber(cap) or left >= cap / 2 end
  return request.amount > OVERSIZED_FACTOR * sum / count and left >= 2 * sum / count
end

-- What is spent never comes back, so this request could wait for ever.
if cap and request.amount > cap - spent then
  if not stopped and isOversized(cap - spent) then return refuse({status = 'oversized', left = cap - spent}) end
  return refuse({status = 'stopped', reason = stop(run, 'budget')})
end

-- Buy no answer that could not be graded. A simulated user is among `judges`.
for _, judge in ipairs(request.judges or {}) do
  local cause = call('HGET', run .. ':halts', judge.name)
  if cause then return refuse({status = 'halted', cause = cause, model = judge.name}) end
  if not mayStart(run, request.attempt, judge.provider, judge.name, true) then
    return refuse({status = 'wait', ms = 500, reason = 'outage'})
  end
end

local line = provider .. ':line'
local WAIT_REASONS = {unfunded = 'cap', funded = 'rate_limit', paused = 'outage'}

-- `why` it waits: 'unfunded' for money, 'funded' for the provider's capacity, 'paused' for the end of an outage.
local function wait(ms, why)
  call('ZADD', line, 'NX', args.place, id)
  call('HSET', provider .. ':waiting', id, cjson.encode({run = request.run, model = request.model,
    amount = request.amount, tokens = request.tokens, retry = request.retry, lease = now + 3000, [why] = true}))
  return {status = 'wait', ms = math.ceil(math.min(ms, 500)), reason = WAIT_REASONS[why]}
end

local breaker = openBreaker(run, request.provider, request.model)
if breaker and not mayProbe(breaker, request) then return wait(500, 'paused') end

local crowded = call('EXISTS', line) == 1
local money, requests, tokens = request.amount, 1, request.tokens
if crowded then
  call('HSETNX', provider .. ':waiting', id, '{"lease":0}')
  call('ZADD', line, 'NX', args.place, id)
  for _, waiter in ipairs(waitersBefore(provider, id)) do
    local isAhead = waiter.run == request.run and not waiter.paused
    if isAhead then money = money + waiter.amount end
    -- One that waits for another run's money has no use for the provider yet.
    if isAhead or waiter.funded then
      requests, tokens = requests + 1, tokens + waiter.tokens
    end
  end
end

if cap and money > cap - spent - reserved then return wait(250, 'unfunded') end

local paused, busy, nextRequest = unpack(call('HMGET', provider, 'paused_until', 'open', 'next_request'))
if paused and tonumber(paused) > now then return wait(paused - now, 'funded') end
if request.max_concurrent and (busy or 0) + requests > request.max_concurrent then return wait(250, 'funded') end

-- Requests are spread evenly, over 61 s so that a small burst and some jitter on the way still fit any minute.
local interval = request.requests_per_minute and 61000 / request.requests_per_minute
if interval then
  nextRequest = math.max(tonumber(nextRequest) or 0, now)
  local early = nextRequest + (requests - 1) * interval - now - 100
  if early > 0 then return wait(early, 'funded') end
end

if request.tokens_per_minute then
  for _, old in ipairs(call('ZRANGEBYSCORE', provider .. ':window', '-inf', now)) do
    call('HINCRBY', provider, 'tokens', 0 - call('HGET', provider .. ':tokens', old))
    call('HDEL', provider .. ':tokens', old)
    call('ZREM', provider .. ':window', old)
  end
  local used = tonumber(call('HGET', provider, 'tokens')) or 0
  -- A worst case above the whole limit goes alone.
  if used + tokens > request.tokens_per_minute and (used > 0 or requests > 1) then return wait(250, 'funded') end
  call('HINCRBY', provider, 'tokens', request.tokens)
end

if interval then call('HSET', provider, 'next_request', nextRequest + interval) end
if request.max_concurrent then call('HINCRBY', provider, 'open', 1) end
call('HSET', run, 'reserved', reserved + request.amount, 'open', open + 1,
  'largest', math.max(largest, request.amount))
if cap then
  call('HINCRBY', run, 'granted:' .. request.model, 1)
  call('HINCRBYFLOAT', run, 'granted_sum:' .. request.model, request.amount)
end
if breaker then call('HSET', breakerKey(request.provider), 'probe', id) end
call('HSET', PREFIX .. 'reservations', id, args.request)
call('ZADD', PREFIX .. 'leases', now + args.leaseMs, id)
if crowded then
  leaveLine(provider, id)
  notifyWaiters(provider)
end
return {status = 'granted', at = now, isProbe = breaker and call('HEXISTS', run, 'answered:' .. request.model) == 1}
