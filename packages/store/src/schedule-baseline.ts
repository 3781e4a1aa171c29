import { randomUUID } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { FORMAT, UsageError } from '@evalq/core';
import { readHistory } from './read/history.ts';
import { type RunSummary, readStored, StoredRun } from './stored-run.ts';
import { writeDurably } from './write/write-durably.ts';

export interface ScheduleBaseline {
  run: StoredRun;
  source: 'passed' | 'accepted';
}

/** `<data>/schedules/<name>.json`: the run that `schedule accept` chose. */
interface Acceptance {
  schema: number;
  run: string;
  /** When the schedule's latest finished run had started. Only a later one can take the accepted run's place. */
  after: string;
}

/**
 * The runs that a run of the schedule can be compared with, best first: those that passed since the last `schedule
 * accept`, newest first, then the accepted one, then those that passed before. `before` is when that run started.
 */
export async function* scheduleBaselines(
  dataDir: string,
  schedule: string,
  before?: string,
): AsyncGenerator<ScheduleBaseline, undefined> {
  const usable = async (run: StoredRun) => {
    const summary = await run.summary().catch(() => undefined);
    if (summary?.schedule !== schedule || !isWhole(summary)) return undefined;
    return before === undefined || summary.history.started_at < before ? summary : undefined;
  };
  const acceptance = await readStored<Acceptance>(acceptancePath(dataDir, schedule));
  const chosen = acceptance && new StoredRun(dataDir, acceptance.run);
  let accepted = chosen && (await usable(chosen)) && { run: chosen, after: acceptance.after };
  for (const run of await StoredRun.list(dataDir)) {
    const summary = await usable(run);
    if (!summary) continue;
    if (accepted && summary.history.started_at <= accepted.after) {
      yield { run: accepted.run, source: 'accepted' };
      accepted = undefined;
    }
    if (summary.passed ?? (await passedByReport(run))) yield { run, source: 'passed' };
  }
}

/** Makes a run, by default the latest, the schedule's baseline until a later run passes. Gives its id. */
export async function acceptBaseline(dataDir: string, schedule: string, id?: string): Promise<string> {
  const [latest] = (await readHistory(dataDir, { schedule, limit: 1 })).entries;
  if (!latest) throw new UsageError(`Schedule ${schedule} has no finished run to accept.`);
  const run = new StoredRun(dataDir, id ?? latest.run_id);
  const summary = await run.summary();
  const advice = `\`evalq history ${schedule}\` lists the runs to choose from.`;
  if (summary?.schedule !== schedule)
    throw new UsageError(`Run ${run.id} is no finished run of schedule ${schedule}. ${advice}`);
  if (!isWhole(summary))
    throw new UsageError(
      `Run ${run.id} was stopped or has cases without a verdict, so it cannot be a baseline. ${advice}`,
    );
  const path = acceptancePath(dataDir, schedule);
  const acceptance: Acceptance = { schema: FORMAT, run: run.id, after: latest.started_at };
  await mkdir(dirname(path), { recursive: true });
  await writeDurably(path, JSON.stringify(acceptance, null, 2), `${path}.${randomUUID()}`);
  return run.id;
}

/** A run that was stopped lacks cases, even where a high `--max-incomplete` let it pass. */
function isWhole({ complete, history }: RunSummary): boolean {
  return complete && history.stop_reason === undefined;
}

async function passedByReport(run: StoredRun): Promise<boolean> {
  try {
    return JSON.parse(await readFile(run.path('report.json'), 'utf8')).gate.failures.length === 0;
  } catch {
    return false;
  }
}

function acceptancePath(dataDir: string, schedule: string): string {
  return join(dataDir, 'schedules', `${encodeURIComponent(schedule)}.json`);
}
