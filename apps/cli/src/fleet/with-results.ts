import { UsageError } from '@evalq/core';
import type { WhereFlags } from '../flags/types.ts';
import type { ReadResults } from '../output/reporter.ts';
import { LocalRun } from './local-run.ts';

/** Reads a run from this machine if it is here, which needs no Redis, and otherwise from the fleet. */
export async function withResults(
  id: string,
  flags: WhereFlags,
  { whileGoing }: { whileGoing: boolean },
  use: (read: ReadResults) => Promise<number>,
): Promise<number> {
  const refuseIf = (going: boolean) => {
    if (going && !whileGoing)
      throw new UsageError(`Run ${id} is still going. \`evalq wait ${id}\` reports at its end.`);
  };
  const local = new LocalRun(flags.dataDir, id);
  if (local.isUnfinished || (await local.stored.outcome())) {
    refuseIf(local.owner !== undefined);
    return use(local.read);
  }
  const [{ withFleetOf }, { fleetResults }, { readStatus }] = await Promise.all([
    import('./with-fleet.ts'),
    import('./fleet-results.ts'),
    import('@evalq/queue'),
  ]);
  return withFleetOf(id, flags, async (fleet) => {
    refuseIf(((await readStatus(fleet.redis, id))?.state ?? 'finished') !== 'finished');
    return use(fleetResults(fleet, id));
  });
}
