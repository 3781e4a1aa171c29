/**
 * An agent's own time. It stands still while a request is open, since that request may be waiting or about to
 * fail; when one ends, the part of it that was the agent's own is added. Overlapping requests count once.
 */
export class AgentClock {
  /** Disjoint and in order. */
  private readonly spans: { start: number; end: number }[] = [];
  private spannedMs = 0;
  private openRequests = 0;
  private runningSince: number | undefined;
  private isStopped = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly expiry = new AbortController();
  readonly expired = this.expiry.signal;

  constructor(private readonly limitMs: number) {}

  start(): void {
    this.resume();
  }

  requestStarted(): (ownMs: number) => void {
    this.pause();
    this.openRequests++;
    return (ownMs) => {
      if (this.isStopped) return;
      this.addUntilNow(performance.now() - ownMs);
      this.openRequests--;
      if (this.spannedMs > this.limitMs) this.expiry.abort();
      else if (this.openRequests === 0) this.resume();
    };
  }

  /** Gives the agent's own time. */
  stop(): number {
    this.pause();
    this.isStopped = true;
    return this.spannedMs;
  }

  private resume(): void {
    this.runningSince = performance.now();
    this.timer = setTimeout(() => this.expiry.abort(), this.limitMs - this.spannedMs);
  }

  private pause(): void {
    clearTimeout(this.timer);
    if (this.runningSince !== undefined) this.addUntilNow(this.runningSince);
    this.runningSince = undefined;
  }

  private addUntilNow(from: number): void {
    const span = { start: from, end: performance.now() };
    for (let last = this.spans.at(-1); last && last.end >= span.start; last = this.spans.at(-1)) {
      span.start = Math.min(span.start, last.start);
      this.spannedMs -= last.end - last.start;
      this.spans.pop();
    }
    this.spans.push(span);
    this.spannedMs += span.end - span.start;
  }
}
