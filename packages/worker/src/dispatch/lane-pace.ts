const FIRST_DELAY_MS = 20;
const MAX_DELAY_MS = { deferred: 400, empty: 1000 };
const MAX_WIDTH = 64;

/**
 * How eagerly a worker asks one lane for trials. Each admitted trial lets it ask for one more at once; a refusal
 * or an empty queue sends it back to one at a time, after a growing delay.
 */
export class LanePace {
  /** Where the last trial seen stands in its run: its number, then its case. */
  position: readonly [number, number] = [0, 0];
  private asking = 0;
  private width = 1;
  private deferred = false;
  private delayMs = 0;
  private nextAskAt = 0;

  /** It is thought to have trials that could start. */
  hasWork(now: number): boolean {
    return now >= this.nextAskAt && this.delayMs === 0;
  }

  mayAsk(now: number): boolean {
    return now >= this.nextAskAt && this.asking < this.width;
  }

  delayLeft(now: number): number {
    return this.nextAskAt - now;
  }

  ask(): void {
    this.asking++;
  }

  answer(outcome: 'taken' | 'deferred' | 'empty', now: number): void {
    this.asking--;
    this.deferred = outcome === 'deferred';
    if (outcome === 'taken') {
      this.width = Math.min(this.width + 1, MAX_WIDTH);
      this.delayMs = 0;
    } else if (now >= this.nextAskAt) {
      this.width = 1;
      this.delayMs = Math.min(this.delayMs * 2 || FIRST_DELAY_MS, MAX_DELAY_MS[outcome]);
      this.nextAskAt = now + this.delayMs;
    }
  }

  /** A trial has ended, which may have freed what the next one was deferred for. */
  wakeIfDeferred(): void {
    if (this.deferred) this.nextAskAt = 0;
  }
}
