import { AttemptAbandoned, modelName, TrialFault, TrialSkipped, Wakeup } from '@evalq/core';
import type { Claim, Meter, Reservation, Settlement } from '@evalq/models';
import type { Redis } from 'ioredis';
import type { Events } from '../events.ts';
import { renew } from './renew.ts';
import { type LedgerClaim, reserve } from './reserve.ts';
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
  wordRefusal(refusal: string): string;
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
    const claim: LedgerClaim = {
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
    this.open.add(claim.id);
    try {
      await this.untilGranted(claim, signal);
    } catch (error) {
      this.settle(claim, NOTHING);
      throw error;
    }
    this.begun = true;
    watch.waiting(false);
    return {
      settle: (settlement) => {
        this.settle(claim, settlement);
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

  private async untilGranted(claim: LedgerClaim, signal: AbortSignal): Promise<void> {
    const { redis, events, admittedAt, leaseMs, watch } = this.options;
    const turn = new Wakeup();
    const stopListening = events.on(`turn:${claim.id}`, turn.notify);
    try {
      for (;;) {
        const verdict = await reserve(redis, claim, admittedAt + (this.begun ? 0 : NOT_BEGUN), leaseMs);
        signal.throwIfAborted();
        if (verdict[0] === 'granted') return;
        if (verdict[0] === 'stopped') throw new TrialSkipped(verdict[1]);
        if (verdict[0] === 'halted') throw new TrialFault('provider', verdict[1]);
        if (verdict[0] === 'lost') throw this.lose();
        watch.waiting(true);
        await turn.wait(verdict[1], signal);
      }
    } finally {
      stopListening();
    }
  }

  /** Should this fail, the lease runs out and the request is charged in full. */
  private settle(claim: LedgerClaim, settlement: Settlement): void {
    const { redis, wordRefusal, onError } = this.options;
    this.open.delete(claim.id);
    const refusal = settlement.refusal && wordRefusal(settlement.refusal);
    settle(redis, claim, { ...settlement, refusal }).catch(onError);
  }
}
