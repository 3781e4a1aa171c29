const FIRST_REST_MS = 20;
const LONGEST_REST_MS = { held: 400, empty: 1000 };
const WIDEST = 64;

/**
 * How eagerly a worker asks one lane for trials. Each admitted trial lets it ask for one more at once; a refusal
 * or an empty queue sends it back to one at a time, after a growing rest.
 */
export class LanePace {
  /** Where the last trial seen stands in its run: its number, then its case. */
  position: readonly [number, number] = [0, 0];
  private asking = 0;
  private width = 1;
  private held = false;
  private restMs = 0;
  private restUntil = 0;

  /** It is thought to have trials that could start. */
  hasWork(now: number): boolean {
    return now >= this.restUntil && this.restMs === 0;
  }

  mayAsk(now: number): boolean {
    return now >= this.restUntil && this.asking < this.width;
  }

  restsFor(now: number): number {
    return this.restUntil - now;
  }

  ask(): void {
    this.asking++;
  }

  answer(outcome: 'taken' | 'held' | 'empty', now: number): void {
    this.asking--;
    this.held = outcome === 'held';
    if (outcome === 'taken') {
      this.width = Math.min(this.width + 1, WIDEST);
      this.restMs = 0;
    } else if (now >= this.restUntil) {
      this.width = 1;
      this.restMs = Math.min(this.restMs * 2 || FIRST_REST_MS, LONGEST_REST_MS[outcome]);
      this.restUntil = now + this.restMs;
    }
  }

  /** A trial has ended, which may have freed what the next one was held for. */
  wakeIfHeld(): void {
    if (this.held) this.restUntil = 0;
  }
}
