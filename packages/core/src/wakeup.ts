/** Wakes a loop early. A notification that comes while the loop is at work is kept for its next wait. */
export class Wakeup {
  private notified = false;
  private wake?: () => void;

  readonly notify = (): void => {
    this.notified = true;
    this.wake?.();
  };

  /** Resolves on `notify`, after `ms`, or when the signal aborts. */
  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    if (!this.notified && !signal?.aborted) {
      const timer = setTimeout(this.notify, ms);
      signal?.addEventListener('abort', this.notify);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      clearTimeout(timer);
      signal?.removeEventListener('abort', this.notify);
    }
    this.notified = false;
  }
}

/** Runs `step` now, then after each pause or `notify`, until `stop`. A failed step is reported and tried again. */
export function repeat(step: () => Promise<void>, pauseMs: number, onError: (error: unknown) => void) {
  const wakeup = new Wakeup();
  let stopped = false;
  const loop = (async () => {
    while (!stopped) {
      await step().catch(onError);
      if (!stopped) await wakeup.wait(pauseMs);
    }
  })();
  return {
    notify: wakeup.notify,
    stop(): Promise<void> {
      stopped = true;
      wakeup.notify();
      return loop;
    },
  };
}
