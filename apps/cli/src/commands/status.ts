import { UsageError } from '@evalq/core';
import {
  activeRuns,
  liveWorkers,
  type Redis,
  type RunStatus,
  readCollector,
  readPlan,
  readStatus,
} from '@evalq/queue';
import { EXIT } from '../exit-codes.ts';
import type { WhereFlags } from '../flags/types.ts';
import { fleetResults } from '../fleet/fleet-results.ts';
import { holdUps } from '../fleet/hold-ups.ts';
import { LocalRun } from '../fleet/local-run.ts';
import { fleetAddress, withFleet, withFleetOf } from '../fleet/with-fleet.ts';
import {
  type FleetView,
  liveRunView,
  type RunView,
  renderFleet,
  renderRuns,
  storedRunView,
  workerView,
} from '../output/status-view.ts';
import { print, printJson } from '../output/terminal.ts';

export async function status(
  id: string | undefined,
  flags: WhereFlags & { json?: boolean },
): Promise<number> {
  if (id === undefined) {
    const view = await overview(flags);
    await (flags.json ? printJson(view) : print(renderFleet(view)));
  } else {
    const view = await oneRun(id, flags);
    await (flags.json ? printJson(view) : print(renderRuns([view])));
  }
  return EXIT.ok;
}

async function overview(flags: WhereFlags): Promise<FleetView> {
  const local = await Promise.all((await LocalRun.unfinished(flags.dataDir)).map(viewLocal));
  const fleet = await withFleet(fleetAddress(flags), async ({ redis }) => {
    const [workers, collector, active] = await Promise.all([
      liveWorkers(redis),
      readCollector(redis),
      activeRuns(redis),
    ]);
    const runs = await Promise.all(active.map((run) => viewLive(redis, run)));
    return {
      workers: workers.map(workerView),
      collector: collector ? { id: collector.id, host: collector.host } : null,
      runs,
    };
  }).catch((error) => {
    // With no Redis named, this machine's own runs are answer enough.
    if (local.length === 0 || flags.redis !== undefined || !(error instanceof UsageError)) throw error;
    return { workers: [], collector: null, runs: [] };
  });
  const runs = [...fleet.runs, ...local];
  return { ...fleet, queued: runs.reduce((sum, { queued }) => sum + queued, 0), runs };
}

async function oneRun(id: string, flags: WhereFlags): Promise<RunView> {
  const local = await LocalRun.find(id, flags);
  if (local) return viewLocal(local);
  return withFleetOf(id, flags, async (fleet) => {
    const live = await readStatus(fleet.redis, id);
    return live ? viewLive(fleet.redis, live) : storedRunView(await fleetResults(fleet, id)(false));
  });
}

async function viewLocal(run: LocalRun): Promise<RunView> {
  const address = run.owner?.address;
  const live = address && (await withFleet(address, ({ redis }) => readStatus(redis, run.id)));
  return live ? liveRunView(live, []) : storedRunView(await run.read(false));
}

async function viewLive(redis: Redis, run: RunStatus): Promise<RunView> {
  const lanes = (await readPlan(redis, run.id))?.lanes;
  return liveRunView(run, lanes ? (await holdUps(redis, run, lanes)).notices : []);
}
