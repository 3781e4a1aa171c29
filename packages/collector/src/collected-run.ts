import type { Log } from '@evalq/core';
import {
  enqueueTrials,
  pendingRecords,
  type Redis,
  type RunStatus,
  readBlob,
  readStatus,
  readSubmission,
  retireRun,
  type Submission,
  sweepRun,
  withLaneQueues,
  writePayload,
} from '@evalq/queue';
import { RecordLog } from '@evalq/store/record-log';
import { StoredRun } from '@evalq/store/stored-run';
import { finishRun } from './finish-run.ts';
import { packResults } from './results-parcel.ts';

export interface CollectorServices {
  redis: Redis;
  log: Log;
  dataDir: string;
  /** How long Redis keeps a finished run's status and report. Without it, the report is only put on disk. */
  retentionMs?: number;
  /** A run that this very process submits, which a large run then need not hold twice. */
  own?: Submission;
}

const REQUEUE_EVERY_MS = 3000;
const STATUS_KEPT_MS = 3_600_000;

/** One generation of an unfinished run, as the collector follows it. */
export class CollectedRun {
  private lookedForGaps = Date.now();

  private constructor(
    private readonly services: CollectorServices,
    private readonly stored: StoredRun,
    private readonly submission: Submission,
    readonly generation: number,
    private readonly records: RecordLog,
    /** The last line on disk, which a collector that died may not have acknowledged. */
    private lastLine: string | undefined,
  ) {}

  static async adopt(services: CollectorServices, { id, generation }: RunStatus): Promise<CollectedRun> {
    const { redis, dataDir, log, own } = services;
    const stored = new StoredRun(dataDir, id);
    const submission = own?.manifest.run_id === id ? own : await readSubmission(redis, id);
    if (stored.exists) await stored.reopen();
    else await stored.save(submission, (hash) => readBlob(redis, hash));
    const records = await RecordLog.open(stored.recordsPath);
    log.info({ run: id, generation }, 'collecting the run');
    return new CollectedRun(services, stored, submission, generation, records, await records.lastLine());
  }

  /** Stores what has arrived, and finishes the run once it is sealed. Gives how many records it stored. */
  async step(): Promise<number> {
    const { redis } = this.services;
    const sealed = (await sweepRun(redis, this.stored.id)) === 'sealed';
    const stored = await this.storePending(sealed ? Number.POSITIVE_INFINITY : 20);
    if (sealed) await this.finish();
    else if (stored === 0) await this.requeueLostTrials();
    return stored;
  }

  close(): Promise<void> {
    return this.records.close();
  }

  private async storePending(mostBatches: number): Promise<number> {
    let stored = 0;
    for (let batch = 0; batch < mostBatches; batch++) {
      const { lines, more, acknowledge } = await pendingRecords(this.services.redis, this.stored.id);
      const fresh = lines.slice(lines.indexOf(this.lastLine ?? '') + 1);
      if (fresh.length > 0) await this.records.append(fresh);
      if (lines.length === 0) break;
      this.lastLine = lines.at(-1);
      await acknowledge();
      stored += fresh.length;
      if (!more) break;
    }
    return stored;
  }

  private async finish(): Promise<void> {
    const { redis, log, retentionMs } = this.services;
    const { id } = this.stored;
    const status = await readStatus(redis, id);
    if (!status) return;
    const keepSeconds = Math.ceil((retentionMs ?? STATUS_KEPT_MS) / 1000);
    const results = await finishRun(this.stored, this.submission, this.records, status);
    if (results && retentionMs) await writePayload(redis, id, packResults(results), keepSeconds);
    const plan = { spec: this.submission.manifest, lanes: this.submission.lanes };
    await retireRun(redis, { ...status, stop: results ? status.stop : 'leak' }, plan, keepSeconds);
    log.info({ run: id, stop: status.stop, trials: status.total, recorded: status.done }, 'run finished');
  }

  /** A submitter can die while it queues. Once the lanes have run dry, whatever has no record is queued again. */
  private async requeueLostTrials(): Promise<void> {
    if (Date.now() - this.lookedForGaps < REQUEUE_EVERY_MS) return;
    this.lookedForGaps = Date.now();
    const { redis, log } = this.services;
    const run = { id: this.stored.id, generation: this.generation, lanes: this.submission.lanes };
    const counts = await withLaneQueues(redis, run, (queues) =>
      Promise.all(queues.map((q) => q.unfinished())),
    );
    const status = await readStatus(redis, run.id);
    if (!status || status.stop || status.queuing || counts.some((count) => count > 0)) return;
    if (status.done === status.total) return;
    log.warn({ run: run.id, missing: status.total - status.done }, 'queuing trials that had no job');
    await enqueueTrials(redis, this.submission, this.generation);
  }
}
