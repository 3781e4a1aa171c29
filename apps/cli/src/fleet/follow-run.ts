import { Wakeup } from '@evalq/core';
import { readPlan, readStatus, stopRun } from '@evalq/queue';
import { Progress } from '../output/progress.ts';
import { isLive, say } from '../output/terminal.ts';
import { holdUps } from './hold-ups.ts';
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

/** Shows a run's progress until it is finished or gone from Redis. */
export async function followRun({ redis, events }: Fleet, id: string, following: Following): Promise<void> {
  const { quiet, silent, cancel, alone } = following;
  const progress = new Progress(quiet || silent);
  const lanes = (await readPlan(redis, id))?.lanes ?? [];
  const wakeup = new Wakeup();
  const stopListening = events.on('runs', wakeup.notify);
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

      const { notices, ofCollector, trouble, lack, uncollected } = await holdUps(redis, status, lanes);
      progress.notify(silent ? ofCollector : notices);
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
      await wakeup.wait(LOOK_EVERY_MS, cancelled ? undefined : cancel);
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
