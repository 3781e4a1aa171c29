-- Takes, renews or gives up the lease that only one collector holds.
--
-- Keys:      collector
-- Arguments: id, presence (JSON; leave it out to give the lease up), leaseMs
-- Result:    false if another collector holds the lease

local key = PREFIX .. 'collector'
local current = call('GET', key)
if current and cjson.decode(current).id ~= args.id then return false end
if args.presence then call('SET', key, args.presence, 'PX', args.leaseMs) else call('DEL', key) end
return true
