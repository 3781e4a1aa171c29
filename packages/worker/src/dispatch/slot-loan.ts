import type { ProviderWatch } from '@evalq/queue';
import type { Slot } from './choose-lane.ts';

/** After this long with no answer, a trial keeps no other provider's trials out, even if it holds a sandbox. */
const STALL_MS = 10_000;

/** Lends a trial's slot to other providers while the trial only waits for its own. */
export class SlotLoan implements ProviderWatch {
  private timer?: NodeJS.Timeout;
  private stalled = false;
  private inLine = false;

  constructor(
    private readonly slot: Slot,
    private readonly holdsSandbox: boolean,
    private readonly onLent: () => void,
  ) {}

  asked(): void {
    this.timer ??= setTimeout(() => {
      this.stalled = true;
      this.update();
    }, STALL_MS);
  }

  waiting(inLine: boolean): void {
    this.inLine = inLine;
    this.update();
  }

  answered(): void {
    clearTimeout(this.timer);
    [this.timer, this.stalled] = [undefined, false];
    this.update();
  }

  private update(): void {
    this.slot.lent = this.stalled || (this.inLine && !this.holdsSandbox);
    if (this.slot.lent) this.onLent();
  }
}
