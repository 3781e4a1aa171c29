-- Extends an attempt's lease and those of its open reservations.
--
-- Keys:      run:<run>:leases, leases
-- Arguments: run, attempt, reservations (their ids), leaseMs
-- Result:    false if the attempt's lease has expired

-- @include ledger/lua/shared.lua

local run, lease = runKey(args.run), now + args.leaseMs
for _, id in ipairs(args.reservations) do call('ZADD', PREFIX .. 'leases', 'XX', lease, id) end
if not holdsLease(run, args.attempt) then return false end
call('ZADD', run .. ':leases', lease, args.attempt)
return true
