import { UsageError } from '@evalq/core';
import { readStatus, stopRun } from '@evalq/queue';
import { EXIT } from '../exit-codes.ts';
import type { WhereFlags } from '../flags/types.ts';
import { LocalRun } from '../fleet/local-run.ts';
import { type Fleet, withFleet, withFleetOf } from '../fleet/with-fleet.ts';
import { printLine } from '../output/terminal.ts';

export async function cancel(id: string, flags: WhereFlags): Promise<number> {
  const stop = async ({ redis }: Fleet) => {
    if (await stopRun(redis, id, 'cancelled')) return true;
    if (await readStatus(redis, id)) return false;
    throw new UsageError(`No run ${id} is going. \`evalq status\` lists those that are.`);
  };
  const local = await LocalRun.find(id, flags);
  const address = local?.server?.address;
  const stopped = local
    ? address !== undefined && (await withFleet(address, stop))
    : await withFleetOf(id, flags, stop);
  await printLine(
    stopped ? `Cancelled run ${id}. \`evalq wait ${id}\` gives its report.` : `Run ${id} is not going.`,
  );
  return EXIT.ok;
}
