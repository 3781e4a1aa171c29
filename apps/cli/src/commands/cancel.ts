import { UsageError } from '@evalq/core';
import { readStatus, stopRun } from '@evalq/queue';
import { EXIT } from '../exit-codes.ts';
import type { WhereFlags } from '../flags/types.ts';
import { LocalRun } from '../fleet/local-run.ts';
import { type Fleet, withFleetOf } from '../fleet/with-fleet.ts';
import { printLine } from '../output/terminal.ts';

export async function cancel(id: string, flags: WhereFlags): Promise<number> {
  const local = await LocalRun.find(id, flags);
  const stopped = local
    ? cancelHere(local)
    : await withFleetOf(id, flags, (fleet) => cancelOnFleet(fleet, id));
  await printLine(
    stopped ? `Cancelled run ${id}. \`evalq wait ${id}\` gives its report.` : `Run ${id} is not going.`,
  );
  return EXIT.ok;
}

function cancelHere({ owner }: LocalRun): boolean {
  owner?.cancel();
  return owner !== undefined;
}

async function cancelOnFleet({ redis }: Fleet, id: string): Promise<boolean> {
  if (await stopRun(redis, id, 'cancelled')) return true;
  if (await readStatus(redis, id)) return false;
  throw new UsageError(`No run ${id} is going. \`evalq status\` lists those that are.`);
}
