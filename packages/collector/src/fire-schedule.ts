import { UsageError } from '@evalq/core';
import { upgradeFile } from '@evalq/core/format-1';
import { activeRuns, createRun, enqueueTrials, readSchedule, readStatus } from '@evalq/queue';
import { newRunId } from '@evalq/store/run-id';
import type { LeaderServices } from './collected-run.ts';

export type Firing = { started: string } | { stillRunning: string };

/** Starts a run of the schedule unless one is going. Its id follows from `due`, so a repeat starts nothing. */
export async function fireSchedule(
  { redis, term }: LeaderServices,
  name: string,
  due: Date,
): Promise<Firing> {
  const frozen = await readSchedule(redis, name);
  if (!frozen) throw new UsageError(`There is no schedule "${name}". \`evalq schedule list\` shows them.`);
  const run_id = newRunId(due, `${name} ${due.toISOString()}`);
  if (await readStatus(redis, run_id)) return { started: run_id };
  const going = (await activeRuns(redis)).find(({ schedule }) => schedule === name);
  if (going) return { stillRunning: going.id };

  const submission = {
    ...frozen,
    manifest: { ...upgradeFile(frozen.manifest), run_id, created_at: new Date().toISOString() },
  };
  await enqueueTrials(redis, submission, await createRun(redis, submission, { term }));
  return { started: run_id };
}
