import type { RequestFailure } from '../failure/read-failure.ts';

/** Waiting on the provider is not the candidate's time, so nothing else would end an agent that retries for ever. */
const MAX_FAILURES_IN_A_ROW = 20;

/** Tells whether an agent was left without its provider. */
export class OutageWatch {
  /** The latest failure on the provider's side, unless a request sent after it has succeeded. */
  outage?: Error;
  #since = 0;
  #lostInARow = 0;

  failed(failure: Error): void {
    this.outage = failure;
    this.#since = performance.now();
  }

  /** Notes a request whose retries are used up, and says whether to stop the gateway. */
  lost(): boolean {
    return ++this.#lostInARow >= MAX_FAILURES_IN_A_ROW;
  }

  succeeded(sentAt: number): void {
    this.#lostInARow = 0;
    if (sentAt >= this.#since) this.outage = undefined;
  }
}

/** A request that is invalid or too long is the agent's own to deal with. */
export function isOutage({ kind }: RequestFailure): boolean {
  return kind !== 'invalid' && kind !== 'overflow';
}
