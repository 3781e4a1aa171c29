-- Runs commands as one change, if the fence holds.
--
-- Keys:      those of the commands
-- Arguments: fence, commands (each a list of strings)
-- Result:    none

-- @include fleet/fence.lua

for _, command in ipairs(args.commands) do call(unpack(command)) end
