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
import { isLive, say } from '../output/terminal.ts';
import type { Fleet } from './with-fleet.ts';

export interface Following {
  quiet?: boolean;
  /** Says nothing at all, but what the collector lacks. */
  silent?: boolean;
  /** Cancels the run, which is then followed to its end. */
  cancel?: AbortSignal;
  /** The fleet is this process, so no other worker will come and nobody will mend its disk meanwhile. */
  alone?: boolean;
}

const LOOK_EVERY_MS = isLive(process.stderr) ? 250 : 1000;
const PATIENCE_MS = 20_000;
const STOPS = {
  budget: 'the cap is reached; trials under way finish if their requests fit',
  overrun: 'a bill came in above its reservation',
  cancelled: 'the run is cancelled',
  deadline: 'the deadline has passed',
  leak: 'the redaction self-check failed',
};

/** Shows a run's progress until it is finished or gone from Redis. */
export async function followRun({ redis, events }: Fleet, id: string, following: Following): Promise<void> {
  const { quiet, silent, cancel, alone } = following;
  const progress = new Progress(quiet || silent);
  const lanes = (await readPlan(redis, id))?.lanes ?? [];
  const bell = new Bell();
  const stopListening = events.on('runs', bell.ring);
  const [troubleOutlasts, lackOutlasts] = [patience(alone ? 2000 : PATIENCE_MS), patience(PATIENCE_MS)];
  const absenceOutlasts = patience(5000);
  let cancelled = false;
  let failure: Error | undefined;
  try {
    for (;;) {
      if (cancel?.aborted && !cancelled) {
        say('Stopping. The report follows; Ctrl+C again leaves without it.');
        await stopRun(redis, id, 'cancelled');
        cancelled = true;
      }
      const status = await readStatus(redis, id);
      // Its keys have expired, or Redis has lost them; the stored run tells which.
      if (!status) break;
      progress.update(status);
      if (status.state === 'finished') break;

      const { notices, trouble, lack, uncollected } = await holdUps(redis, status, lanes);
      progress.notify(silent ? notices.filter((notice) => notice.includes('collector')) : notices);
      if (alone && lackOutlasts(lack)) {
        failure = new Error(`run ${id} was stopped: ${lack}. \`evalq resume ${id}\` goes on from here.`);
        await stopRun(redis, id, 'cancelled');
      }
      if (absenceOutlasts(cancelled && uncollected)) {
        throw new Error(
          `run ${id} is cancelled, and has no report until a collector runs. Then: \`evalq wait ${id}\`.`,
        );
      }
      if (troubleOutlasts(trouble)) {
        throw new Error(
          `run ${id} cannot be stored: ${trouble}. Its records are kept in Redis; mend that, then \`evalq resume ${id}\`.`,
        );
      }
      await bell.wait(LOOK_EVERY_MS, cancelled ? undefined : cancel);
    }
  } finally {
    stopListening();
  }
  if (failure) throw failure;
}

/** Makes a function that tells whether the problem which it is given has been there for longer than `ms`. */
function patience(ms: number): (problem: unknown) => boolean {
  let lastWell = Date.now();
  return (problem) => {
    if (!problem) lastWell = Date.now();
    return Date.now() - lastWell > ms;
  };
}

/** What keeps a run from going on, in words. */
export async function holdUps(redis: Redis, status: RunStatus, lanes: readonly Needs[]) {
  const [workers, collector] = await Promise.all([liveWorkers(redis), readCollector(redis)]);
  const serving = workers.filter(({ draining }) => !draining);
  const trouble = collector?.troubles[status.id];
  const notices = Object.entries(status.halted).map(([model, cause]) => `gave up on ${model}: ${cause}`);
  if (status.unconfirmed > 0 && !status.stop) {
    notices.push('a request timed out or ended with no bill; each such one is charged its worst case');
  }
  let lack: string | undefined;
  if (status.stop) notices.push(`stopping: ${STOPS[status.stop]}`);
  else if (status.done < status.total) {
    if (serving.length === 0) notices.push('waiting for a worker: none is running. Start `evalq worker`.');
    for (const lane of lanes) {
      const lacking = fleetLack(serving, lane)?.message;
      lack ??= lacking;
      const trials = lane.models[0] ? `trials of ${modelName(lane.models[0])}` : 'trials';
      if (lacking) notices.push(`waiting for a worker that can take some ${trials}: ${lacking}`);
    }
  }
  if (!collector) notices.push('waiting for a collector: none is running. Start `evalq collector`.');
  if (trouble) notices.push(`the collector cannot store the run: ${trouble}`);
  return { notices: [...new Set(notices)], trouble, lack, uncollected: !collector };
}
