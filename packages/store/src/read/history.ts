import { messageOf } from '@evalq/core';
import type { HistoryEntry } from '@evalq/report';
import { StoredRun } from '../stored-run.ts';

export interface HistoryQuery {
  schedule?: string;
  limit: number;
}

export interface History {
  /** Oldest first. */
  entries: HistoryEntry[];
  /** For each run that is left out because its summary cannot be read, why. */
  problems: string[];
}

/** The latest finished runs. */
export async function readHistory(dataDir: string, { schedule, limit }: HistoryQuery): Promise<History> {
  const entries: HistoryEntry[] = [];
  const problems: string[] = [];
  for (const run of await StoredRun.list(dataDir)) {
    const summary = await run.summary().catch((error) => void problems.push(messageOf(error)));
    if (!summary || (schedule !== undefined && summary.schedule !== schedule)) continue;
    if (entries.push(summary.history) === limit) break;
  }
  return { entries: entries.reverse(), problems };
}
