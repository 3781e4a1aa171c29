import { raisedCap } from '@evalq/collector';
import { type Money, UsageError } from '@evalq/core';
import { type Redis, type RunStatus, raiseCap, readPlan, readStatus, stopRun } from '@evalq/queue';
import type { Results, Transcripts } from '@evalq/store/read-results';
import type { Context } from '../context.ts';
import { afterSpending } from '../errors.ts';
import { gateResults, readBaseline } from '../gate.ts';
import type { ResumeOptions } from '../options.ts';
import type { Resumed, RunHandle } from '../run-handle.ts';
import { liveRunView, type RunView, storedRunView } from '../run-view.ts';
import { findBlockers } from './blockers.ts';
import { fleetResults, sendRequest } from './fleet-results.ts';
import { followRun } from './follow-run.ts';
import type { Fleet } from './with-fleet.ts';

/** A run on a fleet. It can be used for as long as the connection is open. */
export class FleetRun implements RunHandle {
  constructor(
    private readonly fleet: Fleet,
    readonly id: string,
    private readonly context: Context,
  ) {}

  async isGoing(): Promise<boolean> {
    return ((await readStatus(this.fleet.redis, this.id))?.state ?? 'finished') !== 'finished';
  }

  async status(): Promise<RunView> {
    const live = await readStatus(this.fleet.redis, this.id);
    return live ? viewWithBlockers(this.fleet.redis, live) : storedRunView(await this.results(false));
  }

  events(emit: Context['emit']): Promise<void> {
    return followRun(this.fleet, this.id, { ...this.context, emit });
  }

  results(transcripts: Transcripts): Promise<Results> {
    return fleetResults(this.fleet, this.id, transcripts);
  }

  async cancel(): Promise<boolean> {
    if (await stopRun(this.fleet.redis, this.id, 'cancelled')) return true;
    if (await readStatus(this.fleet.redis, this.id)) return false;
    throw new UsageError(`No run ${this.id} is going. \`evalq status\` lists those that are.`);
  }

  async resume(options: ResumeOptions): Promise<Resumed> {
    const { fleet, id, context } = this;
    const { maxCost } = options;
    const isRunning = await this.raiseCapIfRunning(maxCost);
    if (!isRunning) {
      await followRun(fleet, id, context, { silent: true });
      gateResults(await this.results(false), options, await readBaseline(options, context.cwd));
    }
    // Before the request, so that a cancel meanwhile reaches the run that it starts.
    const cancel = context.cancelSignal();
    if (!isRunning) await sendRequest(fleet, { type: 'resume', run: id, maxCost });
    await followRun(fleet, id, context, { cancel }).catch(afterSpending);
    // A cancel that stopped anything shows in the report.
    return { cancelled: false, keys: [] };
  }

  /** A run that has not stopped needs nothing but its higher cap. */
  private async raiseCapIfRunning(maxCost: Money | undefined): Promise<boolean> {
    const status = await readStatus(this.fleet.redis, this.id);
    if (status?.state !== 'running' || status.stop) return false;
    const cap = raisedCap(status.cap, maxCost);
    return cap === null || raiseCap(this.fleet.redis, this.id, cap);
  }
}

export async function viewWithBlockers(redis: Redis, run: RunStatus): Promise<RunView> {
  const lanes = (await readPlan(redis, run.id))?.lanes;
  return liveRunView(run, lanes ? (await findBlockers(redis, run, lanes)).notices : []);
}
