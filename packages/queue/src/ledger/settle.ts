import type { Settlement } from '@evalq/models';
import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';
import type { ReservationRequest } from './reserve.ts';

const settleScript = script<object>('ledger/lua/settle.lua');

export async function settle(
  redis: Redis,
  { id, run, provider }: ReservationRequest,
  settlement: Settlement,
): Promise<void> {
  // Redis's JSON parser refuses half a surrogate pair, which clipped provider text can hold.
  const refusal = settlement.refusal && Buffer.from(settlement.refusal).toString();
  await settleScript(redis, { id, run, provider, settlement: { ...settlement, refusal } });
}
