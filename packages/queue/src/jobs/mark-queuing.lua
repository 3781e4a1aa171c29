-- Says that jobs are still being added, which keeps the run from being sealed under them.
--
-- Keys:      run:<run>
-- Arguments: run, forMs (how much longer)
-- Result:    whether the run still takes trials

local run = runKey(args.run)
local ledger = readFields(run, 'state', 'stop')
if ledger.state ~= 'running' then return false end
call('HSET', run, 'queuing_until', now + args.forMs)
return not ledger.stop
