import { Bell, modelName } from '@evalq/core';
import {
  fleetLack,
  liveWorkers,
  type Needs,
  type Redis,
  type RunStatus,
  readCollector,
  readPlan,
  readStatus,
  stopRun,
} from '@evalq/queue';
import { Progress } from '../output/progress.ts';
import { say } from '../output/terminal.ts';
import type { Fleet } from './with-fleet.ts';

export interface Following {
  quiet?: boolean;
  /** Says nothing at all, but what the collector lacks. */
  silent?: boolean;
  /** Cancels the run, which is then followed to its end. */
  cancel?: AbortSignal;
  /** How long the collector may fail to store the run before that is this command's failure. */
  patienceMs?: number;
}

const LOOK_EVERY_MS = 250;
const STOPS = {
  budget: 'the cap is reached; trials under way finish if their requests fit',
  overrun: 'a bill came in above its reservation',
  cancelled: 'the run is cancelled',
  deadline: 'the deadline has passed',
  leak: 'the redaction self-check failed',
};

/** Shows a run's progress until it is finished or gone from Redis. */
export async function followRun({ redis, events }: Fleet, id: string, following: Following): Promise<void> {
  const { quiet, silent, cancel, patienceMs = 30_000 } = following;
  const progress = new Progress(quiet || silent);
  const lanes = (await readPlan(redis, id))?.lanes ?? [];
  const bell = new Bell();
  const stopListening = events.on('runs', bell.ring);
  let [cancelled, untroubledAt] = [false, Date.now()];
  try {
    for (;;) {
      if (cancel?.aborted && !cancelled) {
        say('Stopping. The report follows; Ctrl+C again leaves without it.');
        await stopRun(redis, id, 'cancelled');
        cancelled = true;
      }
      const status = await readStatus(redis, id);
      // Its keys have expired, or Redis has lost them; the stored run tells which.
      if (!status) return;
      progress.update(status);
      if (status.state === 'finished') return;

      const { notices, trouble } = await holdUps(redis, status, lanes);
      progress.notify(silent ? notices.filter((notice) => notice.includes('collector')) : notices);
      if (!trouble) untroubledAt = Date.now();
      else if (Date.now() - untroubledAt > patienceMs) {
        throw new Error(
          `run ${id} cannot be stored: ${trouble}. Its records are kept in Redis; mend that, then \`evalq resume ${id}\`.`,
        );
      }
      await bell.wait(LOOK_EVERY_MS, cancelled ? undefined : cancel);
    }
  } finally {
    stopListening();
  }
}

/** What keeps a run from going on, in words. */
export async function holdUps(redis: Redis, status: RunStatus, lanes: readonly Needs[]) {
  const [workers, collector] = await Promise.all([liveWorkers(redis), readCollector(redis)]);
  const serving = workers.filter(({ draining }) => !draining);
  const trouble = collector?.troubles[status.id];
  const notices = Object.entries(status.halted).map(([model, cause]) => `gave up on ${model}: ${cause}`);
  if (status.stop) notices.push(`stopping: ${STOPS[status.stop]}`);
  else if (status.done < status.total) {
    if (serving.length === 0) notices.push('waiting for a worker: none is running. Start `evalq worker`.');
    for (const lane of lanes) {
      const lack = fleetLack(serving, lane);
      const trials = lane.models[0] ? `trials of ${modelName(lane.models[0])}` : 'trials';
      if (lack) notices.push(`waiting for a worker that can take some ${trials}: ${lack.message}`);
    }
  }
  if (!collector) notices.push('waiting for a collector: none is running. Start `evalq collector`.');
  if (trouble) notices.push(`the collector cannot store the run: ${trouble}`);
  return { notices: [...new Set(notices)], trouble };
}
