import { resolve } from 'node:path';
import type { HistoryEntry } from '@evalq/report';
import { type HistoryQuery, readHistory } from '@evalq/store/history';
import type { Context } from './context.ts';
import type { WhereOptions } from './options.ts';

/** Finished runs, oldest first: those in the data directory and, where a Redis is named, the fleet's. */
export async function listRuns(
  query: HistoryQuery,
  { redis, dataDir }: WhereOptions,
  context: Context,
): Promise<HistoryEntry[]> {
  const local = await readHistory(resolve(context.cwd, dataDir), query);
  if (redis === undefined) return local;
  const [{ withFleet }, { sendRequest }] = await Promise.all([
    import('./fleet/with-fleet.ts'),
    import('./fleet/fleet-results.ts'),
  ]);
  const { rows } = await withFleet(redis, context, (fleet) =>
    sendRequest<null, HistoryEntry>(fleet, { type: 'history', query }),
  );
  const byId = new Map([...local, ...rows].map((entry) => [entry.run_id, entry]));
  return [...byId.values()].sort((a, b) => a.started_at.localeCompare(b.started_at)).slice(-query.limit);
}
