import type { Redis } from 'ioredis';
import { batches } from '../batches.ts';
import { announce } from '../redis/events.ts';
import { keys } from '../redis/keys.ts';
import { script } from '../redis/script.ts';
import { type Lane, type Submission, trialId, trialsInOrder } from '../runs/plan.ts';
import { LaneQueue } from './lane-queue.ts';

const BATCH = 500;

/** How long after its last batch a submitter is taken for dead. */
export const QUEUING_LEASE_MS = 15_000;

const markQueuing = script<{ run: string; forMs: number }, boolean>('jobs/mark-queuing.lua');

export async function withLaneQueues<Result>(
  redis: Redis,
  run: { id: string; generation: number; lanes: readonly Lane[] },
  use: (queues: LaneQueue[]) => Promise<Result>,
): Promise<Result> {
  const queues = run.lanes.map(
    ({ index }) => new LaneQueue(redis, { run: run.id, generation: run.generation, lane: index }),
  );
  try {
    return await use(queues);
  } finally {
    await Promise.all(queues.map((queue) => queue.close()));
  }
}

/** Queues every trial that has no record in this generation. Safe to repeat. */
export async function enqueueTrials(redis: Redis, submission: Submission, generation: number): Promise<void> {
  const id = submission.manifest.run_id;
  const done = new Set(await redis.smembers(keys.runPart(id, 'done')));
  await withLaneQueues(redis, { id, generation, lanes: submission.lanes }, async (queues) => {
    let announced = false;
    for (const batch of batches(trialsInOrder(submission), BATCH)) {
      if (!(await markQueuing(redis, { run: id, forMs: QUEUING_LEASE_MS }))) break;
      const wanted = batch.filter(({ trial }) => !done.has(trialId(trial)));
      const ofLane = (index: number) =>
        wanted.filter(({ lane }) => lane.index === index).map(({ trial }) => trial);
      await Promise.all(queues.map((queue, index) => queue.add(ofLane(index))));
      if (!announced) await announce(redis, 'runs');
      announced = true;
    }
  });
  await markQueuing(redis, { run: id, forMs: 0 });
  await announce(redis, 'idle');
}
