import type { Settlement } from '@evalq/models';
import type { Redis } from 'ioredis';
import { script } from '../script.ts';
import type { LedgerClaim } from './reserve.ts';
import { SHARED } from './shared.ts';

/** Refusals in a row, with no answer between them, that halt a model. */
const REFUSALS_TO_HALT = 3;

// Closes a reservation at its real price, corrects one that lapsed, or withdraws one that still waits.
// Arguments: reservation, run, provider, settlement as JSON. Result: none.
const run = script<null>(`${SHARED}
local id, run, provider = ARGV[1], P .. 'run:' .. ARGV[2], P .. 'provider:' .. ARGV[3]
local bill = cjson.decode(ARGV[4])

local function noteOverrun(amount)
  if bill.cost <= amount then return end
  call('HINCRBY', run, 'overrun', bill.cost - amount)
  if call('HEXISTS', run, 'cap') == 1 then stop(run, 'overrun') end
end

markClosed(id)
local running = call('HGET', run, 'state') == 'running'
local stored = call('HGET', P .. 'reservations', id)
if not stored then
  if leaveLine(provider, id) then callNext(provider) end
  local charged = running and tonumber(call('HGET', run .. ':lapsed', id))
  if charged and not bill.unconfirmed then
    call('HDEL', run .. ':lapsed', id)
    call('HINCRBY', run, 'spent', bill.cost - charged)
    call('HINCRBY', run, 'unconfirmed', 0 - charged)
    noteOverrun(charged)
  end
  return
end

local claim = cjson.decode(stored)
if bill.pauseMs then
  local paused = tonumber(call('HGET', provider, 'paused_until')) or 0
  call('HSET', provider, 'paused_until', math.max(paused, now + math.ceil(bill.pauseMs)))
end
close(id, claim, bill.cost, bill.tokens, bill.unconfirmed)
if not running then return end
noteOverrun(claim.amount)
if bill.refusal then
  if call('HINCRBY', run, 'refusals:' .. claim.model, 1) >= ${REFUSALS_TO_HALT} then
    call('HSETNX', run .. ':halts', claim.model, bill.refusal)
  end
elseif bill.tokens > 0 and not bill.unconfirmed then
  call('HDEL', run, 'refusals:' .. claim.model)
end
`);

export async function settle(redis: Redis, claim: LedgerClaim, settlement: Settlement): Promise<void> {
  // Redis's JSON parser refuses half a surrogate pair, which clipped provider text can hold.
  const refusal = settlement.refusal && Buffer.from(settlement.refusal).toString();
  await run(redis, claim.id, claim.run, claim.provider, JSON.stringify({ ...settlement, refusal }));
}
