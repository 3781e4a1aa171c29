import { finished } from 'node:stream';
import { TrialFault } from '@evalq/core';
import { Supervisor } from '../../guest/supervisor.ts';
import type { SupervisorSetup } from '../../guest/supervisor-script.ts';
import { unlessAborted } from '../../util/unless-aborted.ts';
import type { Attached, Containers } from '../containers/containers.ts';
import { type Blame, explainEnd, explainSilence } from './explain-loss.ts';

/** The connection to one container's supervisor: it queues operations, and says whose fault it is when they fail. */
export class Session {
  readonly supervisor: Supervisor;
  blame: Blame = 'setup';
  hasUserProcesses = false;
  /** Aborts, with the fault, once the supervisor can no longer be reached. */
  readonly #lost = new AbortController();
  readonly #ended = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(
    private readonly containers: Containers,
    private readonly attached: Attached,
    setup: SupervisorSetup,
    private readonly signal: AbortSignal,
  ) {
    const { container, stream } = attached;
    const onSilence = () => this.#lose(explainSilence(container, this.hasUserProcesses));
    this.supervisor = new Supervisor(stream, setup, this.#lost.signal, onSilence);
    signal.addEventListener('abort', this.#onAbort);
    if (signal.aborted) this.#onAbort();
    finished(stream, { writable: false }, () => {
      if (this.#isClosed) this.#lost.abort(this.ended.reason);
      else this.#lose(explainEnd(containers.client.docker, container.id, this.blame));
    });
  }

  /** Aborts once no further call may succeed: lost, closed, over a limit, or stopped by the trial's signal. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  fault(message: string): TrialFault {
    return new TrialFault(this.blame, message);
  }

  fail(fault: TrialFault): void {
    this.#ended.abort(fault);
  }

  /** The supervisor takes one operation at a time, whatever the caller does. */
  enqueue<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => {
      this.ended.throwIfAborted();
      return operation();
    });
    this.#queue = result.catch(() => {});
    return unlessAborted(result, this.ended);
  }

  /** Refuses further operations at once. Resolves when the one under way has ended. */
  close(): Promise<unknown> {
    this.#isClosed = true;
    this.signal.removeEventListener('abort', this.#onAbort);
    this.fail(new TrialFault('harness', 'the sandbox is closed'));
    return this.#queue;
  }

  /** Call after `close`. The removal goes on in the background. */
  removeContainer(hasAutoRemove: boolean): void {
    const endsByItself = hasAutoRemove && this.supervisor.idle;
    this.#lost.abort(this.ended.reason);
    if (endsByItself) this.containers.release(this.attached);
    else this.containers.remove(this.attached.name, this.attached.stream);
  }

  readonly #onAbort = () => this.#ended.abort(this.signal.reason);

  async #lose(explaining: Promise<TrialFault>): Promise<void> {
    const fault = await explaining;
    this.fail(fault);
    this.#lost.abort(fault);
  }
}
