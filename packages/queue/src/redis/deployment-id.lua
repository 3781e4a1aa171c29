-- Gives the fleet's id, which the first caller chooses. A script, so that it works on a full Redis.
--
-- Keys:      deployment
-- Arguments: fresh (the id to use if there is none)
-- Result:    the id

call('SET', PREFIX .. 'deployment', args.fresh, 'NX')
return call('GET', PREFIX .. 'deployment')
