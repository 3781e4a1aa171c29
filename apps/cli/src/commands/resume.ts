import { raisedCap } from '@evalq/collector';
import type { Money } from '@evalq/core';
import { raiseCap, readCollector, readStatus, stopRun } from '@evalq/queue';
import { EXIT } from '../exit-codes.ts';
import type { ExecutionFlags, GateFlags, OutputFlags, WhereFlags } from '../flags/types.ts';
import { ask, fleetResults } from '../fleet/fleet-results.ts';
import { followRun } from '../fleet/follow-run.ts';
import { LocalRun } from '../fleet/local-run.ts';
import { withPrivateFleet } from '../fleet/private-fleet.ts';
import { withPrivateWorker } from '../fleet/private-worker.ts';
import { ownAbilities } from '../fleet/run-here.ts';
import { afterSpending } from '../fleet/start-run.ts';
import { type Fleet, fleetAddress, withFleet, withFleetOf } from '../fleet/with-fleet.ts';
import { interruption } from '../interruption.ts';
import { Reporter } from '../output/reporter.ts';
import { loadProject } from '../project.ts';
import { isSkippedForKeys } from '../submission/check-workers.ts';

type Flags = WhereFlags & ExecutionFlags & GateFlags & OutputFlags & { maxCost?: Money };

export async function resume(id: string, flags: Flags): Promise<number> {
  const local = await LocalRun.find(id, flags);
  if (local && (local.isPrivate || !(await hasCollector(flags)))) return resumeHere(local, flags);
  return withFleetOf(id, flags, (fleet) => resumeOnFleet(fleet, id, flags));
}

/** A fleet's run stays the fleet's while that is up, though its collector stores it here. */
async function hasCollector(flags: Flags): Promise<boolean> {
  return Boolean(
    await withFleet(fleetAddress(flags), ({ redis }) => readCollector(redis)).catch(() => false),
  );
}

async function resumeHere(run: LocalRun, flags: Flags): Promise<number> {
  const { id, stored } = run;
  const project = await loadProject(flags);
  const reporter = await Reporter.forStoredRun(flags, project.keys);

  const ending = await withPrivateFleet(run, undefined, async (fleet) => {
    // What a killed process left is finished first, which settles its spend and stores its last records.
    await stopRun(fleet.redis, id, 'cancelled');
    await followRun(fleet, id, { silent: true, alone: true });
    const submission = await stored.submission();
    const terms = { advisory: flags.advisory ?? submission.manifest.gate.advisory, json: flags.json };
    if (await isSkippedForKeys(submission.lanes, [ownAbilities(project, flags)], terms)) return 'skipped';
    reporter.gate(await run.read(false));

    await withPrivateWorker(fleet, { submission, readBlob: stored.readBlob, project, flags }, async () => {
      await ask(fleet, { ask: 'resume', run: id, maxCost: flags.maxCost });
      await followRun(fleet, id, { quiet: flags.quiet, cancel: fleet.interrupted, alone: true }).catch(
        afterSpending,
      );
    });
    return fleet.interrupted.aborted ? 'interrupted' : 'finished';
  });
  if (ending === 'skipped') return EXIT.ok;
  const exitCode = await reporter.report(run.read).catch(afterSpending);
  return ending === 'interrupted' ? EXIT.interrupted : exitCode;
}

async function resumeOnFleet(fleet: Fleet, id: string, flags: Flags): Promise<number> {
  const { maxCost, quiet } = flags;
  const reporter = await Reporter.forStoredRun(flags);
  const isGoing = await goesOn(fleet, id, maxCost);
  if (!isGoing) {
    await followRun(fleet, id, { silent: true });
    reporter.gate(await fleetResults(fleet, id)(false));
  }
  // Before the question, so that a Ctrl+C meanwhile cancels the run that it starts.
  const cancel = interruption();
  if (!isGoing) await ask(fleet, { ask: 'resume', run: id, maxCost });
  return followRun(fleet, id, { quiet, cancel })
    .then(() => reporter.report(fleetResults(fleet, id)))
    .catch(afterSpending);
}

/** A run that has not stopped needs nothing but its higher cap. */
async function goesOn({ redis }: Fleet, id: string, maxCost: Money | undefined): Promise<boolean> {
  const status = await readStatus(redis, id);
  if (status?.state !== 'running' || status.stop) return false;
  const cap = raisedCap(status.cap, maxCost);
  return cap === null || raiseCap(redis, id, cap);
}
