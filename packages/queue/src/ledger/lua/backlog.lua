-- Measures the finished trials that wait in Redis for the collector.
--
--   run:<id>          published_bytes: the size of all that this generation has published
--   run:<id>:backlog  list  for each of the newest records, what published_bytes was before it
--
-- The collector removes the oldest records first, so the stream's length says how much of the list still waits.

local MAX_BACKLOG_BYTES = 256 * 1024 * 1024
-- The rest is room for the trials that are under way.
local MAX_MEMORY_SHARE = 0.75

-- Call it after adding the record to the stream.
local function addToBacklog(run, bytes)
  call('RPUSH', run .. ':backlog', call('HINCRBY', run, 'published_bytes', bytes) - bytes)
  call('LTRIM', run .. ':backlog', 0 - call('XLEN', run .. ':records'), -1)
end

local function backlogBytes()
  local bytes = 0
  for _, id in ipairs(call('ZRANGE', PREFIX .. 'runs', 0, -1)) do
    local run = runKey(id)
    local count = math.min(call('XLEN', run .. ':records'), call('LLEN', run .. ':backlog'))
    if count > 0 then
      bytes = bytes + (call('HGET', run, 'published_bytes') or 0) - call('LINDEX', run .. ':backlog', -count)
    end
  end
  return bytes
end

-- `max` is 0 where Redis has no limit.
local function readMemory()
  local info = call('INFO', 'memory')
  local function field(name)
    -- Each admission comes here, and a plain search is quicker than one by pattern.
    local _, colon = string.find(info, '\n' .. name .. ':', 1, true)
    return colon and tonumber(string.match(info, '^%d+', colon + 1)) or 0
  end
  return {used = field('used_memory') - field('mem_not_counted_for_evict'), max = field('maxmemory')}
end

-- With no backlog nothing would free memory but finishing trials, so trials may always start then.
local function mustHoldBack(bytes)
  if bytes <= 0 then return false end
  if bytes >= MAX_BACKLOG_BYTES then return true end
  local memory = readMemory()
  return memory.max > 0 and memory.used >= memory.max * MAX_MEMORY_SHARE
end
