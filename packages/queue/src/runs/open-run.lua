-- Opens the ledger and makes the run visible, unless this generation has one.
--
-- Keys:      run:<run> and its :plan, :cases, :lanes, :done; runs
-- Arguments: run, generation, queuingMs, deadlineMs (optional), ledger (its first fields and their values)
-- Result:    none

local run = runKey(args.run)
if tonumber(call('HGET', run, 'generation')) == args.generation then return end
call('DEL', run)
call('HSET', run, 'state', 'running', 'generation', args.generation, 'queuing_until', now + args.queuingMs,
  'reserved', 0, 'open', 0, 'committed', 0, 'largest', 0)
for field, value in pairs(args.ledger) do call('HSET', run, field, value) end
if args.deadlineMs then call('HSET', run, 'deadline_at', now + args.deadlineMs) end
for _, part in ipairs({'plan', 'cases', 'lanes', 'done'}) do call('PERSIST', run .. ':' .. part) end
call('ZADD', PREFIX .. 'runs', now, args.run)
