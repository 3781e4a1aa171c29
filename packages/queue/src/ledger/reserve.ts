import type { Money, ProviderLimits, StopReason } from '@evalq/core';
import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';

export interface ReservationRequest extends ProviderLimits {
  id: string;
  run: string;
  attempt: string;
  provider: string;
  /** `provider/model` */
  model: string;
  amount: Money;
  tokens: number;
}

/** `lost`: the ledger, the attempt or this id is gone, so nothing may be sent. `wait` says for how long. */
export type ReserveResult =
  | { status: 'granted' }
  | { status: 'wait'; ms: number }
  | { status: 'stopped'; reason: StopReason }
  | { status: 'halted'; cause: string }
  | { status: 'lost' };

const reserveScript = script<object, ReserveResult>('ledger/lua/reserve.lua');

export function reserve(
  redis: Redis,
  request: ReservationRequest,
  place: number,
  leaseMs: number,
): Promise<ReserveResult> {
  return reserveScript(redis, { request: JSON.stringify(request), place, leaseMs });
}
