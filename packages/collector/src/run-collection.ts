import { messageOf } from '@evalq/core';
import { activeRunIds, forgetRun, QUEUE_FORMAT, readStatus } from '@evalq/queue';
import { CollectedRun, type CollectorServices } from './collected-run.ts';

/** Follows every unfinished run. One that cannot be stored holds up no other, and loses nothing meanwhile. */
export class RunCollection {
  /** By run id. */
  readonly troubles = new Map<string, string>();
  stored = 0;
  private readonly runs = new Map<string, CollectedRun>();

  constructor(private readonly services: CollectorServices) {}

  async step(): Promise<void> {
    const ids = await activeRunIds(this.services.redis);
    for (const id of [...this.runs.keys(), ...this.troubles.keys()])
      if (!ids.includes(id)) await this.drop(id);
    for (const id of ids) {
      try {
        await this.stepRun(id);
        this.troubles.delete(id);
      } catch (error) {
        const trouble = messageOf(error);
        if (this.troubles.get(id) !== trouble)
          this.services.log.error({ run: id }, `cannot store it: ${trouble}`);
        this.troubles.set(id, trouble);
      }
    }
  }

  async close(): Promise<void> {
    for (const id of this.runs.keys()) await this.drop(id);
  }

  private async stepRun(id: string): Promise<void> {
    const { redis, log } = this.services;
    const status = await readStatus(redis, id);
    if (!status) {
      log.error({ run: id }, 'its ledger is gone from Redis, so the run cannot go on');
      return forgetRun(redis, id);
    }
    if (status.format > QUEUE_FORMAT) {
      throw new Error(
        `it has format ${status.format} and this collector knows ${QUEUE_FORMAT}; upgrade evalq`,
      );
    }
    let run = this.runs.get(id);
    if (run?.generation !== status.generation) {
      await run?.close();
      this.runs.delete(id);
      run = await CollectedRun.adopt(this.services, status);
      this.runs.set(id, run);
    }
    this.stored += await run.step();
  }

  private async drop(id: string): Promise<void> {
    await this.runs.get(id)?.close();
    this.runs.delete(id);
    this.troubles.delete(id);
  }
}
