import type { Redis } from 'ioredis';
import { batches } from './batches.ts';
import { announce } from './events.ts';
import { keys } from './keys.ts';
import { LaneQueue } from './lane-queue.ts';
import { SHARED } from './ledger/shared.ts';
import { type Lane, type Submission, trialId, trialsInOrder } from './plan.ts';
import { script } from './script.ts';

const BATCH = 500;

/** How long after its last batch a submitter is taken for dead. */
export const QUEUING_LEASE_MS = 15_000;

// Says that jobs are still being added, which keeps the run from being sealed under them.
// Arguments: run, for how many more ms. Result: whether the run still takes trials.
const markQueuing = script<0 | 1>(`${SHARED}
local run = P .. 'run:' .. ARGV[1]
local state, stopped = unpack(call('HMGET', run, 'state', 'stop'))
if state ~= 'running' then return 0 end
call('HSET', run, 'queuing_until', now + ARGV[2])
return stopped and 0 or 1
`);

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
      if (!(await markQueuing(redis, id, QUEUING_LEASE_MS))) break;
      const wanted = batch.filter(({ trial }) => !done.has(trialId(trial)));
      const ofLane = (index: number) =>
        wanted.filter(({ lane }) => lane.index === index).map(({ trial }) => trial);
      await Promise.all(queues.map((queue, index) => queue.add(ofLane(index))));
      if (!announced) await announce(redis, 'runs');
      announced = true;
    }
  });
  await markQueuing(redis, id, 0);
  await announce(redis, 'idle');
}
