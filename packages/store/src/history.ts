import type { HistoryEntry } from '@evalq/report';
import { StoredRun } from './stored-run.ts';

export interface HistoryQuery {
  schedule?: string;
  limit: number;
}

/** The latest finished runs, oldest first. */
export async function readHistory(
  dataDir: string,
  { schedule, limit }: HistoryQuery,
): Promise<HistoryEntry[]> {
  const entries: HistoryEntry[] = [];
  for (const run of await StoredRun.list(dataDir)) {
    const summary = await run.summary();
    if (!summary || (schedule !== undefined && summary.schedule !== schedule)) continue;
    if (entries.push(summary.history) === limit) break;
  }
  return entries.reverse();
}

/** The latest earlier run of the schedule that was within its `--max-incomplete`. */
export async function previousRun(run: StoredRun, schedule: string): Promise<StoredRun | undefined> {
  for (const earlier of await StoredRun.list(run.dataDir)) {
    const summary = earlier.id < run.id ? await earlier.summary() : undefined;
    if (summary?.schedule === schedule && summary.complete) return earlier;
  }
  return undefined;
}
