import { liveWorkers, type Redis, type Submission } from '@evalq/queue';
import type { RunFlags } from '../flags/types.ts';
import { warn } from '../output/terminal.ts';
import type { Project } from '../project.ts';
import { isSkippedForKeys } from './check-workers.ts';
import { apiLookup, vetRun } from './vet-run.ts';

/** Checks a run against the fleet as it is now. Undefined where an advisory run is skipped for want of keys. */
export async function vetForFleet(
  { redis, notDurable }: { redis: Redis; notDurable?: string },
  { manifest, lanes }: Submission,
  project: Project,
  {
    concurrency,
    json,
    mayBeSkipped,
  }: Pick<RunFlags, 'concurrency'> & { json?: boolean; mayBeSkipped: boolean },
): Promise<Submission | undefined> {
  const workers = (await liveWorkers(redis)).filter(({ draining }) => !draining);
  const advisory = mayBeSkipped && manifest.gate.advisory;
  if (await isSkippedForKeys(lanes, workers, { advisory, json, onFleet: true })) return undefined;
  const submission = vetRun({ manifest: { ...manifest, concurrency }, lanes }, apiLookup(project, workers));
  if (notDurable && manifest.max_cost !== null) warn(notDurable);
  return submission;
}
