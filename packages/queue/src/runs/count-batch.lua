-- Counts how many of the oldest records the collector should read at once: they can be tens of megabytes each.
--
-- Keys:      run:<run>:records
-- Arguments: run, maxEntries, maxBytes
-- Result:    the count, which is at least 1 if there are any

local stream, from, count, bytes = runKey(args.run) .. ':records', '-', 0, 0
while count < args.maxEntries and bytes < args.maxBytes do
  local entry = call('XRANGE', stream, from, '+', 'COUNT', 1)[1]
  if not entry then break end
  for _, field in ipairs(entry[2]) do bytes = bytes + #field end
  from, count = '(' .. entry[1], count + 1
end
return count
