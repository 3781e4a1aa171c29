import { UsageError } from '@evalq/core';
import { upgradeFile } from '@evalq/core/format-1';
import {
  activeRuns,
  createRun,
  enqueueTrials,
  type Redis,
  readSchedule,
  readStatus,
  type Submission,
} from '@evalq/queue';
import { newRunId } from '@evalq/store/run-id';
import { acceptBaseline, scheduleBaselines } from '@evalq/store/schedule-baseline';
import type { LeaderServices } from '../services.ts';

export type Firing = { started: string } | { stillRunning: string };

export type BaselineRun = { id: string; source: 'passed' | 'accepted' } | null;

/** Starts a run of the schedule unless one is going. Its id follows from `due`, so a repeat starts nothing. */
export async function fireSchedule(
  { redis, term }: LeaderServices,
  name: string,
  due: Date,
): Promise<Firing> {
  const frozen = await requireSchedule(redis, name);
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

/** What the schedule's next run is compared with, unless its flags name a baseline. */
export async function baselineRun({ dataDir }: LeaderServices, name: string): Promise<BaselineRun> {
  const { value: best } = await scheduleBaselines(dataDir, name).next();
  return best ? { id: best.run.id, source: best.source } : null;
}

export async function acceptRun(
  { redis, dataDir }: LeaderServices,
  name: string,
  id?: string,
): Promise<string> {
  const { baseline, gate } = (await requireSchedule(redis, name)).manifest;
  if (!baseline && !gate.baseline_target) return acceptBaseline(dataDir, name, id);
  throw new UsageError(
    `Schedule ${name} is compared with its --baseline${baseline ? '' : '-target'}, and not with its own runs. ` +
      'To change that, add the schedule again.',
  );
}

async function requireSchedule(redis: Redis, name: string): Promise<Submission> {
  const frozen = await readSchedule(redis, name);
  if (frozen) return frozen;
  throw new UsageError(`There is no schedule "${name}". \`evalq schedule list\` shows them.`);
}
