-- Adds or removes a holder of a blob. A blob expires only while it has no holder.
--
-- Keys:      blob:<hash> and its :holders
-- Arguments: key, holder, hold (false to release it), keepSeconds (once nobody holds it), fence (optional)
-- Result:    none

-- @include fleet/fence.lua

local holders = args.key .. ':holders'
call(args.hold and 'SADD' or 'SREM', holders, args.holder)
if call('EXISTS', holders) == 1 then call('PERSIST', args.key)
else call('EXPIRE', args.key, args.keepSeconds) end
