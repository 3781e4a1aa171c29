-- Restarts the expiry of a blob that nothing holds.
--
-- Keys:      blob:<hash>
-- Arguments: key, keepSeconds
-- Result:    whether the blob exists

if call('TTL', args.key) >= 0 then call('EXPIRE', args.key, args.keepSeconds) end
return call('EXISTS', args.key) == 1
