import { existsSync } from 'node:fs';
import { lstat, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type ImageRemoval, UsageError } from '@evalq/core';
import { takeLock } from '../process-lock.ts';
import { copyBaseline } from '../read/read-results.ts';
import { syncPath } from '../write/write-durably.ts';
import { chooseKept, type KeptRun, type Retention, type SurveyedRun, surveyRuns } from './choose-runs.ts';
import { PIN_MS, pruneLockPath, readPins, unpin } from './pins.ts';
import { buildKey, type Uses, usesOf } from './uses.ts';

export interface PruneSettings extends Retention {
  dryRun: boolean;
}

/** What only a fleet's Redis knows. */
export interface FleetNeeds {
  /** The ids and hashes that unfinished runs need, their own ids included, each with the run that needs it. */
  needed: ReadonlyMap<string, string>;
  schedules: ReadonlyMap<string, Uses>;
}

export interface Pruned {
  removed: { id: string; bytes: number }[];
  kept: KeptRun[];
  blobs: { count: number; bytes: number };
  /** For the caller to remove. */
  images: Omit<ImageRemoval, 'dryRun'>;
  warnings: string[];
}

/** A run is renamed to this and its id, which ends it in one step. Its files are deleted afterwards. */
const TRASH = '.pruned-';

export async function prune(dataDir: string, settings: PruneSettings, fleet?: FleetNeeds): Promise<Pruned> {
  const pruned: Pruned = {
    ...{ removed: [], kept: [], warnings: [] },
    blobs: { count: 0, bytes: 0 },
    images: { sources: [], except: [] },
  };
  if (!existsSync(join(dataDir, 'runs'))) return pruned;
  if (settings.dryRun) return removeUnneeded(dataDir, settings, fleet, pruned);

  const lock = takeLock(pruneLockPath(dataDir), () => {});
  if (!lock) throw new UsageError(`Another \`evalq prune\` is at work in ${dataDir}. Let it end first.`);
  await removeUnneeded(dataDir, settings, fleet, pruned).finally(lock.release);
  // The slow part, which nothing has to wait for.
  for (const path of await listTrash(dataDir)) await rm(path, { recursive: true, force: true });
  return pruned;
}

async function removeUnneeded(
  dataDir: string,
  settings: PruneSettings,
  fleet: FleetNeeds | undefined,
  pruned: Pruned,
): Promise<Pruned> {
  // Pins before runs, since a pin goes only once its run shows as unfinished.
  const pins = await readPins(dataDir);
  const needed = new Map([...pins.needed, ...(fleet?.needed ?? [])]);
  const runs = await surveyRuns(dataDir);
  const kept = await chooseKept(runs, settings, { needed, schedules: fleet && [...fleet.schedules.keys()] });
  const staying = runs.filter(({ run }) => kept.has(run.id));
  const going = runs.filter(({ run }) => !kept.has(run.id));
  const freed = [...(await usesOfTrash(dataDir)), ...going.flatMap(({ uses }) => uses ?? [])];

  pruned.kept = runs.flatMap(({ run }) => kept.get(run.id) ?? []);
  for (const { run } of going) pruned.removed.push({ id: run.id, bytes: await sizeOf(run.directory) });
  if (!settings.dryRun) {
    await moveToTrash(dataDir, going, staying);
    for (const id of pins.expired) await unpin(dataDir, id);
  }

  const unknown = staying.find(({ uses }) => !uses);
  if (unknown) {
    pruned.warnings.push(
      `every blob and image stays, since it is not known which of them run ${unknown.run.id} uses. Mend or delete that run.`,
    );
    return pruned;
  }
  const inUse = [...staying.flatMap(({ uses }) => uses ?? []), ...(fleet?.schedules.values() ?? [])];
  const keptBlobs = new Set([...inUse.flatMap(({ blobs }) => blobs), ...needed.keys()]);
  pruned.blobs = await removeBlobs(
    dataDir,
    settings,
    new Set(freed.flatMap(({ blobs }) => blobs)),
    keptBlobs,
  );
  pruned.images = unusedImages(freed, inUse, needed);
  return pruned;
}

/** Newest first, so that a prune which is killed leaves no run without the earlier ones that it needs. */
async function moveToTrash(dataDir: string, going: SurveyedRun[], staying: SurveyedRun[]): Promise<void> {
  const ids = new Set(going.map(({ run }) => run.id));
  for (const { run, comparedWith } of staying)
    if (comparedWith && ids.has(comparedWith)) await copyBaseline(run);
  for (const { run } of going) {
    const trash = join(dataDir, 'runs', TRASH + run.id);
    await rm(trash, { recursive: true, force: true });
    await rename(run.directory, trash);
  }
  // Or a power cut could bring a run back without its blobs.
  await syncPath(join(dataDir, 'runs'));
}

/** A blob that no run ever named may be for one that is about to exist, so it must be old as well. */
async function removeBlobs(
  dataDir: string,
  { olderThanMs, dryRun }: PruneSettings,
  freed: ReadonlySet<string>,
  kept: ReadonlySet<string>,
): Promise<Pruned['blobs']> {
  const directory = join(dataDir, 'blobs');
  const removed = { count: 0, bytes: 0 };
  for (const name of existsSync(directory) ? await readdir(directory) : []) {
    if (kept.has(name) || !/^[0-9a-f]{64}/.test(name)) continue;
    const stats = await lstat(join(directory, name)).catch(() => undefined);
    if (!stats?.isFile()) continue;
    if (!freed.has(name) && Date.now() - stats.mtimeMs < Math.max(olderThanMs, PIN_MS)) continue;
    if (!dryRun) await rm(join(directory, name), { force: true });
    removed.count++;
    removed.bytes += stats.size;
  }
  return removed;
}

function unusedImages(freed: Uses[], inUse: Uses[], needed: ReadonlyMap<string, string>): Pruned['images'] {
  const sources = new Map(freed.flatMap(({ builds }) => builds).map((build) => [buildKey(build), build]));
  for (const build of inUse.flatMap(({ builds }) => builds)) sources.delete(buildKey(build));
  return {
    sources: [...sources.values()].filter(({ blob }) => !needed.has(blob)),
    except: [...new Set(inUse.flatMap(({ tags }) => tags))],
  };
}

async function listTrash(dataDir: string): Promise<string[]> {
  const names = await readdir(join(dataDir, 'runs'));
  return names.filter((name) => name.startsWith(TRASH)).map((name) => join(dataDir, 'runs', name));
}

/** Of the runs that a killed prune left there, as far as their manifests are not deleted yet. */
async function usesOfTrash(dataDir: string): Promise<Uses[]> {
  const found: Uses[] = [];
  for (const path of await listTrash(dataDir)) {
    const manifest = await readFile(join(path, 'manifest.json'), 'utf8').catch(() => undefined);
    if (manifest) found.push(usesOf(JSON.parse(manifest)));
  }
  return found;
}

async function sizeOf(directory: string): Promise<number> {
  let bytes = 0;
  for (const entry of await readdir(directory, { recursive: true, withFileTypes: true }))
    if (entry.isFile()) bytes += (await lstat(join(entry.parentPath, entry.name))).size;
  return bytes;
}
