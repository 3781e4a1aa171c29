-- Ends an attempt that leaves no record.
--
-- Keys:      run:<run> and its :attempts, :leases, :lanes
-- Arguments: run, attempt
-- Result:    none

-- @include ledger/lua/shared.lua

abandonAttempt(runKey(args.run), args.attempt)
