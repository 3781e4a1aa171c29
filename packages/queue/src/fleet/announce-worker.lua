-- Says that a worker is alive. A script, since a full Redis must not make live workers look dead.
--
-- Keys:      worker:<id>, workers
-- Arguments: id, presence (JSON), ttlMs
-- Result:    none

call('SET', PREFIX .. 'worker:' .. args.id, args.presence, 'PX', args.ttlMs)
call('SADD', PREFIX .. 'workers', args.id)
