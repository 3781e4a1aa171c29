import { AttemptAbandoned, modelName, TrialFault, TrialSkipped, Wakeup } from '@evalq/core';
import type { Claim, Meter, Reservation, Settlement } from '@evalq/models';
import type { Redis } from 'ioredis';
import type { Events } from '../redis/events.ts';
import { renew } from './renew.ts';
import { type ReservationRequest, reserve } from './reserve.ts';
import { settle } from './settle.ts';

/** Hears how an attempt's provider is treating it. */
export interface ProviderWatch {
  asked(): void;
  /** It starts or stops waiting, in line or after a rejection. */
  waiting(inLine: boolean): void;
  answered(): void;
}

export interface MeterOptions {
  redis: Redis;
  events: Events;
  attempt: { run: string; id: string };
  /** The ledger's time when the attempt was admitted. */
  admittedAt: number;
  leaseMs: number;
  watch: ProviderWatch;
  /** Told when the ledger has given the attempt up, which must then end. */
  onLost(reason: AttemptAbandoned): void;
  /** What may be stored of a provider's refusal. */
  redactRefusal(refusal: string): string;
  onError(error: unknown): void;
}

/** Added to the place in line of a trial's first request, which puts it behind every trial under way. */
const NOT_BEGUN = 1e13;

const NOTHING: Settlement = { cost: 0, tokens: 0, unconfirmed: false };

/** The ledger as one attempt sees it. */
export class AttemptMeter implements Meter {
  private readonly open = new Set<string>();
  private sequence = 0;
  private begun = false;

  constructor(private readonly options: MeterOptions) {}

  async reserve({ model, amount, tokens, limits }: Claim, signal: AbortSignal): Promise<Reservation> {
    const { attempt, watch } = this.options;
    const request: ReservationRequest = {
      id: `${attempt.id}.${this.sequence++}`,
      run: attempt.run,
      attempt: attempt.id,
      provider: model.provider,
      model: modelName(model),
      amount,
      tokens,
      ...limits,
    };
    signal.throwIfAborted();
    watch.asked();
    this.open.add(request.id);
    try {
      await this.untilGranted(request, signal);
    } catch (error) {
      this.settle(request, NOTHING);
      throw error;
    }
    this.begun = true;
    watch.waiting(false);
    return {
      settle: (settlement) => {
        this.settle(request, settlement);
        if (settlement.tokens === 0) watch.waiting(true);
        else if (!settlement.unconfirmed) watch.answered();
      },
    };
  }

  async renew(): Promise<void> {
    const { redis, attempt, leaseMs } = this.options;
    if (!(await renew(redis, attempt, this.open, leaseMs))) this.lose();
  }

  private lose(): AttemptAbandoned {
    const reason = new AttemptAbandoned('its lease in the ledger ran out');
    this.options.onLost(reason);
    return reason;
  }

  private async untilGranted(request: ReservationRequest, signal: AbortSignal): Promise<void> {
    const { redis, events, admittedAt, leaseMs, watch } = this.options;
    const turn = new Wakeup();
    const stopListening = events.on(`turn:${request.id}`, turn.notify);
    try {
      for (;;) {
        const result = await reserve(redis, request, admittedAt + (this.begun ? 0 : NOT_BEGUN), leaseMs);
        signal.throwIfAborted();
        if (result.status === 'granted') return;
        if (result.status === 'stopped') throw new TrialSkipped(result.reason);
        if (result.status === 'halted') throw new TrialFault('provider', result.cause);
        if (result.status === 'lost') throw this.lose();
        watch.waiting(true);
        await turn.wait(result.ms, signal);
      }
    } finally {
      stopListening();
    }
  }

  /** Should this fail, the lease runs out and the request is charged in full. */
  private settle(request: ReservationRequest, settlement: Settlement): void {
    const { redis, redactRefusal, onError } = this.options;
    this.open.delete(request.id);
    const refusal = settlement.refusal && redactRefusal(settlement.refusal);
    settle(redis, request, { ...settlement, refusal }).catch(onError);
  }
}
