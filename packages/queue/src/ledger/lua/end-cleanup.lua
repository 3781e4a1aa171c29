-- Says that a published attempt's container is gone, so that its run can be sealed.
--
-- Keys:      run:<run> and its :cleanups
-- Arguments: run, attempt
-- Result:    none

local run = runKey(args.run)
call('ZREM', run .. ':cleanups', args.attempt)
local ledger = readFields(run, 'done', 'total', 'stop')
if ledger.done == ledger.total or ledger.stop then announce('idle') end
