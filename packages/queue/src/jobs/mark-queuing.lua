-- Says that jobs are still being added, which keeps the run from being sealed under them.
--
-- Keys:      run:<run>
-- Arguments: run, generation, forMs (how much longer)
-- Result:    'running', 'stopped' if the run takes no more trials, or 'over' if this generation has been sealed

local run = runKey(args.run)
local ledger = readFields(run, 'state', 'generation', 'stop')
if ledger.state ~= 'running' or tonumber(ledger.generation) ~= args.generation then return 'over' end
call('HSET', run, 'queuing_until', now + args.forMs)
return ledger.stop and 'stopped' or 'running'
