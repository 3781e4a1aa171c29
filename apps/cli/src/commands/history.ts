import { type HistoryEntry, renderHistory, renderHistoryHtml } from '@evalq/report';
import { type HistoryQuery, readHistory } from '@evalq/store/history';
import { EXIT } from '../exit-codes.ts';
import type { WhereFlags } from '../flags/types.ts';
import { prepareOutputs, writeOutput } from '../output/output-files.ts';
import { print, printJson, terminalOptions, warn } from '../output/terminal.ts';

type Flags = WhereFlags & { limit: number; html?: string; json?: boolean };

export async function history(schedule: string | undefined, flags: Flags): Promise<number> {
  prepareOutputs(flags);
  const query = { schedule, limit: flags.limit };
  const entries = await (flags.redis === undefined
    ? readHistory(flags.dataDir, query)
    : fromFleet(flags.redis, flags.dataDir, query));
  if (schedule !== undefined && entries.length === 0) {
    warn(`no finished run belongs to a schedule "${schedule}"; \`evalq schedule list\` shows their names`);
  }
  if (flags.html) await writeOutput(flags.html, renderHistoryHtml(entries));
  await (flags.json ? printJson(entries) : print(renderHistory(entries, terminalOptions())));
  return EXIT.ok;
}

/** The fleet's runs, together with those that `evalq run` has made here. */
async function fromFleet(address: string, dataDir: string, query: HistoryQuery): Promise<HistoryEntry[]> {
  const [{ withFleet }, { ask }] = await Promise.all([
    import('../fleet/with-fleet.ts'),
    import('../fleet/fleet-results.ts'),
  ]);
  const { rows } = await withFleet(address, (fleet) =>
    ask<null, HistoryEntry>(fleet, { ask: 'history', query }),
  );
  const byId = new Map(
    [...(await readHistory(dataDir, query)), ...rows].map((entry) => [entry.run_id, entry]),
  );
  return [...byId.values()].sort((a, b) => a.started_at.localeCompare(b.started_at)).slice(-query.limit);
}
