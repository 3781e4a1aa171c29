import { Graders } from '@evalq/checks/scripts/graders';
import { AttemptAbandoned, TrialSkipped } from '@evalq/core';
import {
  activeRuns,
  type Capabilities,
  missingCapability,
  QUEUE_FORMAT,
  type RunStatus,
  readPlan,
} from '@evalq/queue';
import type { Dispatcher } from './dispatch/dispatcher.ts';
import { ServedRun } from './served-run.ts';
import type { WorkerServices } from './trial-job.ts';

/** Keeps a worker in step with the runs in Redis: serves new ones, and ends its trials of stopped ones. */
export class RunWatch {
  private readonly runs = new Map<string, ServedRun>();
  private refused = new Set<string>();
  private draining = false;

  constructor(
    private readonly services: WorkerServices,
    private readonly dispatcher: Dispatcher,
    private readonly capabilities: () => Capabilities,
    private readonly keys: readonly string[],
  ) {}

  async refresh(): Promise<void> {
    const running = (await activeRuns(this.services.redis)).filter(({ state }) => state === 'running');
    const readable = this.refuseNewer(running);
    for (const [id, run] of this.runs) {
      if (readable.some((status) => status.id === id && status.generation === run.generation)) continue;
      this.end(run, new AttemptAbandoned('its run is over'));
      this.runs.delete(id);
      await run.close({ isOver: true });
    }

    const open: ServedRun[] = [];
    for (const status of readable) {
      const run = this.runs.get(status.id) ?? (await this.adopt(status));
      if (run && !status.stop) open.push(run);
      // Out of money, a trial may still finish: it stops by itself at a request that does not fit.
      else if (run && status.stop && status.stop !== 'budget') this.end(run, new TrialSkipped(status.stop));
    }
    const capabilities = this.capabilities();
    const lanes = open.flatMap((run) => run.lanes).filter((lane) => !missingCapability(capabilities, lane));
    this.dispatcher.serve(this.draining ? [] : lanes);
  }

  stopTakingTrials(): void {
    this.draining = true;
    this.dispatcher.serve([]);
  }

  handBackAll(): void {
    for (const run of this.runs.values()) this.end(run, new AttemptAbandoned('its worker is stopping'));
  }

  async close(): Promise<void> {
    await Promise.all([...this.runs.values()].map((run) => run.close()));
  }

  private end(run: ServedRun, reason: Error): void {
    run.ended = reason;
    for (const job of this.dispatcher.jobs) if (job.slot.lane.run === run) job.abort(reason);
  }

  private async adopt({ id, generation }: RunStatus): Promise<ServedRun | undefined> {
    const { redis, engines, readBlob, functions, lockTimeoutMs } = this.services;
    const plan = await readPlan(redis, id);
    if (!plan) return undefined;
    const engine = () => engines.of(plan.spec.sandbox === 'process' ? 'process' : 'docker');
    const graders = new Graders({ runId: id, engine, readBlob, functions: functions?.graders });
    this.runs.set(id, new ServedRun(redis, plan, generation, graders, { lockTimeoutMs, keys: this.keys }));
    return this.runs.get(id);
  }

  private refuseNewer(statuses: RunStatus[]): RunStatus[] {
    const newer = statuses.filter(({ format }) => format > QUEUE_FORMAT);
    for (const { id, format } of newer.filter(({ id }) => !this.refused.has(id))) {
      const problem = `its jobs have format ${format} and this worker knows ${QUEUE_FORMAT}`;
      this.services.log.error({ run: id }, `refusing the run: ${problem}. Upgrade evalq on this worker.`);
    }
    this.refused = new Set(newer.map(({ id }) => id));
    return statuses.filter(({ id }) => !this.refused.has(id));
  }
}
