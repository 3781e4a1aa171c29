/** Wakes a loop early. A ring that comes while the loop is at work is kept for its next wait. */
export class Bell {
  private rung = false;
  private wake?: () => void;

  readonly ring = (): void => {
    this.rung = true;
    this.wake?.();
  };

  /** Resolves on a ring, after `ms`, or when the signal aborts. */
  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    if (!this.rung && !signal?.aborted) {
      const timer = setTimeout(this.ring, ms);
      signal?.addEventListener('abort', this.ring);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      clearTimeout(timer);
      signal?.removeEventListener('abort', this.ring);
    }
    this.rung = false;
  }
}

/** Runs `step` now, then after each pause or ring, until `stop`. A failed step is reported and tried again. */
export function repeat(step: () => Promise<void>, pauseMs: number, onError: (error: unknown) => void) {
  const bell = new Bell();
  let stopped = false;
  const loop = (async () => {
    while (!stopped) {
      await step().catch(onError);
      if (!stopped) await bell.wait(pauseMs);
    }
  })();
  return {
    ring: bell.ring,
    stop(): Promise<void> {
      stopped = true;
      bell.ring();
      return loop;
    },
  };
}
