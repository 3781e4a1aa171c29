-- One circuit breaker for each provider, shared by all runs. Needs shared.lua.
--
-- It opens when requests of several cases fail with no answer between them. While it is open, requests for the
-- models that failed wait, and one at a time goes out as a probe. A probe counts toward its request's retries
-- unless the provider turned it away unread, so requests that fail by their own fault cannot keep the breaker open.
--
--   provider:<name>:breaker  hash, which exists only from a failure until the next answer
--     model:<model>            when that model began to fail
--     cause:<model>            how
--     failures, cases          counts, until it opens; case:<run>:<case> marks a case as counted
--     in_doubt                 1 if the last failure may have been its request's own fault
--     probe_at                 set while it is open: when the next probe may go
--     probe                    the last probe's reservation
--     starter, starter_run     the attempt that was let start, to supply a probe
--     starter_until            when another may start though that one is still going

local FAILURES_TO_OPEN, CASES_TO_OPEN = 3, 2
local FIRST_PROBE_MS = 2000
local OUTAGE_TIMEOUT_MS = 600000
-- For a model that has not answered the run yet: its address may simply be wrong.
local UNANSWERED_TIMEOUT_MS = 60000
local STARTER_MS = 60000
-- A breaker that no run has looked at for this long is forgotten.
local IDLE_MS = 120000

local function breakerKey(provider) return providerKey(provider) .. ':breaker' end

-- Doubles up to 15 s, then grows with the outage up to a minute.
local function probeDelay(outageMs)
  return math.floor(math.min(outageMs + FIRST_PROBE_MS, math.max(15000, outageMs / 4), 60000))
end

-- The breaker, if it is open for this model. The run then remembers it, for `status`.
local function openBreaker(run, provider, model)
  local key = breakerKey(provider)
  local breaker = readFields(key,
    'model:' .. model, 'probe_at', 'probe', 'in_doubt', 'starter', 'starter_run', 'starter_until')
  if not breaker.probe_at or not breaker['model:' .. model] then return nil end
  call('PEXPIRE', key, IDLE_MS)
  call('HSET', run, 'paused:' .. model, provider)
  local probing = breaker.probe and call('HEXISTS', PREFIX .. 'reservations', breaker.probe) == 1
  breaker.probeIsDue = not probing and now >= tonumber(breaker.probe_at)
  return breaker
end

local function pausedWaiters(provider)
  local paused = {}
  for _, waiter in ipairs(waitersBefore(providerKey(provider))) do
    if waiter.paused then paused[#paused + 1] = waiter end
  end
  return paused
end

-- The waiting request that has failed least is the probe, which spares the retries of the others.
local function mayProbe(breaker, request)
  if not breaker.probeIsDue then return false end
  for _, waiter in ipairs(pausedWaiters(request.provider)) do
    if waiter.retry < request.retry then return false end
  end
  return true
end

-- Whether an attempt that will need this model may start spending. During an outage one at a time may, to supply
-- a probe that has not failed yet: those that wait may be failing by their own fault. Where it is a judge that is
-- down, that costs an answer, so it takes a reason to doubt the outage, or no request left to probe with.
local function mayStart(run, attempt, provider, model, isJudge)
  local breaker = openBreaker(run, provider, model)
  if not breaker or breaker.starter == attempt then return true end
  local isLastResort = isJudge and breaker.in_doubt ~= '1'
  if isLastResort and not breaker.probeIsDue then return false end
  for _, waiter in ipairs(pausedWaiters(provider)) do
    if isLastResort or waiter.retry == 0 then return false end
  end
  if breaker.starter and now < tonumber(breaker.starter_until) and holdsLease(breaker.starter_run, breaker.starter) then
    return false
  end
  call('HSET', breakerKey(provider), 'starter', attempt, 'starter_run', run, 'starter_until', now + STARTER_MS)
  return true
end

-- Closes the breaker for one model. Any other that failed is probed at once.
local function forgetModel(provider, model)
  local key = breakerKey(provider)
  call('HDEL', key, 'model:' .. model, 'cause:' .. model)
  notifyWaiters(providerKey(provider))
  for _, field in ipairs(call('HKEYS', key)) do
    if string.find(field, '^model:') then return call('HSET', key, 'probe_at', now) end
  end
  call('DEL', key)
end

local function noteAnswer(run, request, grantedAt)
  call('HSETNX', run, 'answered:' .. request.model, 1)
  local key = breakerKey(request.provider)
  local failingSince, isOpen = unpack(call('HMGET', key, 'model:' .. request.model, 'probe_at'))
  if not failingSince then return end
  if not isOpen then return call('DEL', key) end
  -- A slow answer to a request from before the outage says nothing about the provider now.
  if grantedAt > tonumber(failingSince) then forgetModel(request.provider, request.model) end
end

local function giveUp(run, request, cause, outageMs)
  call('HSETNX', run .. ':halts', request.model, string.format(
    '%s (still failing after %d s; resume the run once it is back, or raise outage_timeout)', cause, outageMs / 1000))
  for _, waiter in ipairs(pausedWaiters(request.provider)) do
    -- Another run decides for itself, at its own next probe.
    if waiter.model == request.model and waiter.run ~= request.run then return end
  end
  forgetModel(request.provider, request.model)
end

local function noteFailure(run, request, health)
  local key, model = breakerKey(request.provider), request.model
  local breaker = readFields(key, 'probe_at', 'probe', 'starter')
  -- Only the first such failure of a request is evidence of an outage.
  if health.mayBeRequestsFault and request.retry > 0 and not breaker.probe_at then return end
  local isNew = call('HSETNX', key, 'model:' .. model, now) == 1
  call('HSETNX', key, 'cause:' .. model, health.cause)
  call('HSET', key, 'in_doubt', health.mayBeRequestsFault and 1 or 0)
  call('PEXPIRE', key, IDLE_MS)

  if not breaker.probe_at then
    local cases = call('HINCRBY', key, 'cases', call('HSETNX', key, 'case:' .. request.run .. ':' .. request.case, 1))
    if call('HINCRBY', key, 'failures', 1) >= FAILURES_TO_OPEN and cases >= CASES_TO_OPEN then
      call('HSET', key, 'probe_at', now + FIRST_PROBE_MS)
    end
  elseif breaker.probe == request.id then
    if breaker.starter == request.attempt then call('HSET', key, 'starter_until', now) end
    local outageMs = now - call('HGET', key, 'model:' .. model)
    local answered = call('HEXISTS', run, 'answered:' .. model) == 1
    local timeout = request.outage_timeout or (answered and OUTAGE_TIMEOUT_MS or UNANSWERED_TIMEOUT_MS)
    call('HSET', key, 'probe_at', now + math.max(0, math.min(probeDelay(outageMs), timeout - outageMs)))
    if outageMs >= timeout then giveUp(run, request, health.cause, outageMs) end
  elseif isNew then
    call('HSET', key, 'probe_at', math.min(breaker.probe_at, now + FIRST_PROBE_MS))
  end
end
