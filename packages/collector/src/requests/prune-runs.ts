import { activeRunIds, checkFence, expireRun, listSchedules, readPlan, readSchedule } from '@evalq/queue';
import { pin } from '@evalq/store/pins';
import { type FleetNeeds, type Pruned, type PruneSettings, prune } from '@evalq/store/prune';
import { type Uses, usesOf } from '@evalq/store/uses';
import type { LeaderServices } from '../services.ts';
import { requireRun } from './stored-reads.ts';

export interface PrunedFleet extends Pruned {
  dataDir: string;
}

export async function pruneRuns(services: LeaderServices, settings: PruneSettings): Promise<PrunedFleet> {
  const { redis, log, dataDir, term } = services;
  const needs = await fleetNeeds(services);
  await checkFence(redis, { term });
  const pruned = await prune(dataDir, settings, needs);
  if (!settings.dryRun) {
    for (const { id } of pruned.removed) await expireRun(redis, term, id);
    log.info({ runs: pruned.removed.length, blobs: pruned.blobs.count }, 'pruned');
  }
  return { ...pruned, dataDir };
}

/** Keeps from `prune` what a run that is about to be created needs: the run that it reuses, and its blobs. */
export async function pinNeeds(
  { dataDir }: LeaderServices,
  { run, source, blobs }: { run: string; source?: string; blobs: string[] },
): Promise<void> {
  await pin(dataDir, run, source ? [source, ...blobs] : blobs);
  if (source) requireRun(dataDir, source);
}

async function fleetNeeds({ redis }: LeaderServices): Promise<FleetNeeds> {
  const needed = new Map<string, string>();
  const active = await activeRunIds(redis);
  for (const id of active) {
    const spec = (await readPlan(redis, id))?.spec;
    for (const need of [spec?.regraded_from, spec?.reused_from, ...(spec?.blobs ?? [])])
      if (need) needed.set(need, id);
  }
  for (const id of active) needed.set(id, id);
  const schedules = new Map<string, Uses>();
  for (const { name } of await listSchedules(redis)) {
    const frozen = await readSchedule(redis, name);
    if (frozen) schedules.set(name, usesOf(frozen.manifest));
  }
  return { needed, schedules };
}
