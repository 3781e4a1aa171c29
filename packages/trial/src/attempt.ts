import { AttemptAbandoned, judgeFor, TrialFault } from '@evalq/core';
import type { Model } from '@evalq/models';
import type { Sandbox } from '@evalq/sandbox';
import { blame, type Ending, type Phase } from './blame.ts';
import { openSandbox } from './setup/open-sandbox.ts';
import type { Role, TrialInput, TrialServices } from './trial.ts';

/** One attempt at a trial: how far it got, and what it opened on the way. */
export class Attempt {
  phase: Phase = 'setup';
  sandbox?: Sandbox;
  /** It ended in an error that evalq does not expect. */
  hitBug = false;
  readonly models: Partial<Record<Role, Model>> = {};

  constructor(
    readonly input: TrialInput,
    readonly services: TrialServices,
    readonly signal: AbortSignal,
  ) {}

  /** Undefined where no model plays that role in this trial. */
  openModel(role: Role): Model | undefined {
    const { run, target } = this.input;
    const ref = { candidate: target.model, judge: judgeFor(run, target) }[role];
    if (ref) this.models[role] ??= this.services.openModel(ref, role);
    return this.models[role];
  }

  async openSandbox(): Promise<Sandbox> {
    this.sandbox = await openSandbox(this.input, this.services, this.signal);
    return this.sandbox;
  }

  /** Runs the steps and closes the sandbox. An error becomes the ending. */
  async run(steps: () => Promise<Ending>): Promise<Ending & Awaited<ReturnType<Sandbox['close']>>> {
    let ending: Ending;
    try {
      this.signal.throwIfAborted();
      ending = await steps();
    } catch (error) {
      // Whatever fails while a trial is being stopped fails because of that.
      this.hitBug = !this.signal.aborted && !(error instanceof TrialFault);
      ending = blame(this.signal.aborted ? this.signal.reason : error, this.phase);
    }
    const closed = await this.sandbox?.close();
    if (this.signal.reason instanceof AttemptAbandoned) throw this.signal.reason;
    return { ...ending, ...closed };
  }
}
