import { TrialFault } from './errors.ts';
import { formatDuration } from './values/duration.ts';

const BEAT_MS = 500;

/** A shorter delay is ordinary on a busy machine. */
export const MIN_STALL_MS = 1500;

/** Ends an attempt whose outcome a stall may have decided. Another attempt is likely to succeed. */
export class Stalled extends TrialFault {
  override name = 'Stalled';

  constructor(lostMs: number) {
    super('harness', `the worker or its Docker engine stalled for ${formatDuration(Math.round(lostMs))}`);
  }
}

/** Whether lost time could be why a time limit was reached. A short stall does not excuse a long overrun. */
export function explainsTimeout(lostMs: number, limitMs: number): boolean {
  return lostMs > limitMs / 100;
}

/**
 * Adds up the time in which this process did not run (SIGSTOP, Ctrl+Z, a blocked event loop), or in which
 * `ping` got no answer. Both show as a heartbeat that comes late.
 */
export class StallWatch {
  #endedStallsMs = 0;
  #dueAt = 0;
  #timer?: NodeJS.Timeout;
  #isStopped = false;

  constructor(private readonly ping?: () => Promise<unknown>) {
    this.#schedule();
  }

  /** Includes a stall that has not ended, or whose heartbeat has not had its turn yet. */
  get lostMs(): number {
    const lateMs = this.#isStopped ? 0 : performance.now() - this.#dueAt;
    // The stall may have begun just after the last heartbeat.
    return this.#endedStallsMs + (lateMs >= MIN_STALL_MS ? lateMs + BEAT_MS : 0);
  }

  stop(): number {
    this.#endedStallsMs = this.lostMs;
    this.#isStopped = true;
    clearTimeout(this.#timer);
    return this.#endedStallsMs;
  }

  #schedule(): void {
    this.#dueAt = performance.now() + BEAT_MS;
    this.#timer = setTimeout(async () => {
      await this.ping?.().catch(() => {});
      if (this.#isStopped) return;
      this.#endedStallsMs = this.lostMs;
      this.#schedule();
    }, BEAT_MS).unref();
  }
}
