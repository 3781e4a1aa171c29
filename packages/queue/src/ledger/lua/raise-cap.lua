-- Raises a running run's cap. It never lowers one.
--
-- Keys:      run:<run>
-- Arguments: run, cap
-- Result:    false if the run has stopped or has no cap

local run = runKey(args.run)
local ledger = readFields(run, 'state', 'stop', 'cap')
if ledger.state ~= 'running' or ledger.stop or not ledger.cap then return false end
call('HSET', run, 'cap', math.max(ledger.cap, args.cap))
return true
