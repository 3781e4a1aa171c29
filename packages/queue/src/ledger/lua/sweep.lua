-- Charges what dead workers left open, and seals a run that has nothing more to come: from then on its ledger and its
-- records are final.
--
-- Keys:      run:<run> and its :attempts, :leases, :cleanups; reservations, leases
-- Arguments: run, fence
-- Result:    the run's state, or nil if it has no ledger

-- @include fleet/fence.lua
-- @include ledger/lua/shared.lua

local run = runKey(args.run)
expireReservations(now)
local ledger = readFields(run, 'state', 'stop', 'deadline_at', 'done', 'total', 'open', 'queuing_until')
if ledger.state ~= 'running' then return ledger.state end
expireAttempts(run, now)
local over = ledger.done == ledger.total or stopReason(run, ledger.stop, ledger.deadline_at)
local busy = ledger.open ~= '0' or call('EXISTS', run .. ':attempts') == 1 or tonumber(ledger.queuing_until) > now
  or call('ZCOUNT', run .. ':cleanups', now, '+inf') > 0
if busy or not over then return 'running' end
call('HSET', run, 'state', 'sealed', 'finished_at', now)
announce('runs')
return 'sealed'
