-- Ends an attempt that leaves no record.
--
-- Keys:      run:<run> and its :attempts, :leases, :lanes, :owners
-- Arguments: run, attempt, trial (its id)
-- Result:    none

-- @include ledger/lua/shared.lua

local run = runKey(args.run)
abandonAttempt(run, args.attempt)
if call('HGET', run .. ':owners', args.trial) == args.attempt then call('HDEL', run .. ':owners', args.trial) end
