-- Ends every lease at once.
--
-- Keys:      run:<run> and its :attempts, :leases, :cleanups; reservations, leases
-- Arguments: run
-- Result:    none

-- @include ledger/lua/shared.lua

local run = runKey(args.run)
expireReservations('+inf')
expireAttempts(run, '+inf')
call('DEL', run .. ':cleanups')
if call('EXISTS', run) == 1 then call('HSET', run, 'queuing_until', 0) end
