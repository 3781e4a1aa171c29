-- Extends an attempt's lease and those of its open reservations.
--
-- Keys:      run:<run> and its :leases, :owners, :attempts, :lanes; leases
-- Arguments: run, attempt, trial (its id), reservations (their ids), leaseMs
-- Result:    false if the attempt has lost its trial

-- @include ledger/lua/shared.lua

local run, lease = runKey(args.run), now + args.leaseMs
for _, id in ipairs(args.reservations) do call('ZADD', PREFIX .. 'leases', 'XX', lease, id) end
if not keepsLease(run, args.attempt, args.trial, args.leaseMs) then return false end
call('ZADD', run .. ':leases', lease, args.attempt)
call('HSET', run .. ':lanes', laneOf(args.attempt) .. ':served_until', lease)
return true
