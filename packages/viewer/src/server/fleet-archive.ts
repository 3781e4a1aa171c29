import { readCollector, whileConnected } from '@evalq/queue';
import { sendRequest } from '@evalq/runner/fleet/fleet-results';
import type { Fleet } from '@evalq/runner/fleet/with-fleet';
import type { Archive } from '@evalq/store/archive/archive';

/** The runs that a fleet's collector has stored, read through Redis. */
export function fleetArchive(fleet: Fleet): Archive {
  const ask =
    <Answer>(method: keyof Archive) =>
    (query: object) =>
      whileConnected(fleet.redis, async () => {
        // A request would wait for one for some seconds, and hold up every screen.
        if (!(await readCollector(fleet.redis)))
          throw new Error(
            "No collector is running, and only it has the fleet's runs. Start `evalq collector`.",
          );
        return (await sendRequest<Answer>(fleet, { type: 'archive', method, query })).head;
      });
  return {
    list: ask('list'),
    stamp: ask('stamp'),
    head: ask('head'),
    results: ask('results'),
    definitions: ask('definitions'),
    records: ask('records'),
    search: ask('search'),
    findCase: ask('findCase'),
    trial: ask('trial'),
    contents: ask('contents'),
    baseline: ask('baseline'),
  };
}
