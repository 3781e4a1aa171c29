import { setTimeout as sleep } from 'node:timers/promises';
import type { GateFlags, OutputFlags, WhereFlags } from '../flags/types.ts';
import { fleetResults } from '../fleet/fleet-results.ts';
import { followRun } from '../fleet/follow-run.ts';
import { LocalRun } from '../fleet/local-run.ts';
import { withFleetOf } from '../fleet/with-fleet.ts';
import { Reporter } from '../output/reporter.ts';
import { say } from '../output/terminal.ts';

/** Ctrl+C ends the waiting, and not the run. */
export async function wait(id: string, flags: WhereFlags & GateFlags & OutputFlags): Promise<number> {
  const reporter = await Reporter.forStoredRun(flags);
  const local = await LocalRun.find(id, flags);
  if (local) {
    if (local.owner && !flags.quiet) say(`Run ${id} is going in another process, which shows its progress.`);
    while (local.owner) await sleep(200);
    return reporter.report(local.read);
  }
  return withFleetOf(id, flags, async (fleet) => {
    await followRun(fleet, id, { quiet: flags.quiet });
    return reporter.report(fleetResults(fleet, id));
  });
}
