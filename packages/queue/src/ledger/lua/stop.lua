-- Stops a run from taking more trials.
--
-- Keys:      run:<run>
-- Arguments: run, reason
-- Result:    false if the run is not running

-- @include ledger/lua/shared.lua

local run = runKey(args.run)
if call('HGET', run, 'state') ~= 'running' then return false end
stop(run, args.reason)
return true
