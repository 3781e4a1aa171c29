-- Says how much waits for the collector, and how full Redis is.
--
-- Keys:      runs; each run:<id> and its :records, :backlog
-- Arguments: none
-- Result:    a Backlog (see back-pressure.ts)

-- @include ledger/lua/backlog.lua

local bytes = backlogBytes()
return {bytes = bytes, holdingBack = mustHoldBack(bytes), memory = readMemory()}
