import { modelName } from '@evalq/core';
import {
  liveWorkers,
  missingInFleet,
  type Needs,
  type Redis,
  type RunStatus,
  readBackPressure,
  readCollector,
} from '@evalq/queue';

const STOPS = {
  budget: 'the cap is reached; trials under way finish if their requests fit',
  overrun: 'a bill came in above its reservation',
  cancelled: 'the run is cancelled',
  deadline: 'the deadline has passed',
  leak: 'the redaction self-check failed',
  decided: 'its gate is settled',
};

export interface Blockers {
  /** All of it in words, `collectorNotices` included. */
  notices: string[];
  collectorNotices: string[];
  /** Why no live worker can take some of its trials. */
  missingCapability?: string;
  /** Why the collector cannot store it. */
  storageError?: string;
  noCollector: boolean;
}

/** What keeps a run from going on. */
export async function findBlockers(
  redis: Redis,
  status: RunStatus,
  lanes: readonly Needs[],
): Promise<Blockers> {
  const [workers, collector, backPressure] = await Promise.all([
    liveWorkers(redis),
    readCollector(redis),
    readBackPressure(redis),
  ]);
  const serving = workers.filter(({ draining }) => !draining);
  const needsWorkers = !status.stop && status.done < status.total;
  const missing = (needsWorkers ? lanes : []).flatMap((lane) => {
    const trials = lane.models[0] ? `trials of ${modelName(lane.models[0])}` : 'trials';
    const message = missingInFleet(serving, lane)?.message;
    return message ? [{ trials, message }] : [];
  });
  const storageError = collector?.troubles[status.id];

  const collectorNotices = distinct([
    !collector && 'waiting for a collector: none is running. Start `evalq collector`.',
    storageError && `the collector cannot store the run: ${storageError}`,
  ]);
  const notices = distinct([
    ...Object.entries(status.halted).map(([model, cause]) => `gave up on ${model}: ${cause}`),
    ...Object.entries(status.paused).map(
      ([model, cause]) =>
        `paused ${model} until its provider answers again, probing one request at a time: ${cause}`,
    ),
    backPressure,
    status.stop
      ? `stopping: ${STOPS[status.stop]}`
      : status.unconfirmed > 0 &&
        'a request timed out or ended with no bill; each such one is charged its worst case',
    needsWorkers && serving.length === 0 && 'waiting for a worker: none is running. Start `evalq worker`.',
    ...missing.map(({ trials, message }) => `waiting for a worker that can take some ${trials}: ${message}`),
    ...collectorNotices,
  ]);
  return {
    notices,
    collectorNotices,
    missingCapability: missing[0]?.message,
    storageError,
    noCollector: !collector,
  };
}

function distinct(lines: (string | false | undefined)[]): string[] {
  return [...new Set(lines.flatMap((line) => line || []))];
}
