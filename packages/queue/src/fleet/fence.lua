-- Ends the script, before it has written anything, unless `args.fence` holds. fence.ts says what a fence is.
--
-- Keys:      collector:term, run:<fence.run>
-- Arguments: fence (optional)

local fence = args.fence or {}
if fence.term and call('HGET', PREFIX .. 'collector:term', 'term') ~= fence.term then error('FENCED') end
if fence.run then
  local ledger = readFields(runKey(fence.run), 'state', 'generation')
  local generation, finished = tonumber(ledger.generation), ledger.state == 'finished'
  local holds = {
    unopened = not generation or (finished and generation < fence.generation),
    unfinished = generation == fence.generation and not finished,
  }
  if not holds[fence.expect] then error('FENCED') end
end
