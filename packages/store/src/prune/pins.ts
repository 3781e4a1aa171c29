import { existsSync } from 'node:fs';
import { appendFile, mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findOwner } from '../process-lock.ts';
import { isRunId } from '../run-id.ts';

// A run that is about to start or resume needs things that no stored run shows yet. `<data>/pins/<id>` lists them: run
// ids and blob hashes, one a line. A prune takes its lock and then reads the pins; a run writes its pin and then waits
// for that lock. So either the prune keeps what is pinned, or it has ended before the run looks whether that is there.

/** A pin is removed once its run is stored. One that is left this long is of a run that never started. */
export const PIN_MS = 24 * 3_600_000;

export function pruneLockPath(dataDir: string): string {
  return join(dataDir, 'prune');
}

export async function pruneEnded(dataDir: string): Promise<void> {
  while (findOwner(pruneLockPath(dataDir))) await sleep(100);
}

/** Those of `needs` that exist after this call stay until `unpin`. */
export async function pin(dataDir: string, id: string, needs: readonly string[]): Promise<void> {
  await mkdir(join(dataDir, 'pins'), { recursive: true });
  await appendFile(pinPath(dataDir, id), needs.map((need) => `${need}\n`).join(''));
  await pruneEnded(dataDir);
}

export function unpin(dataDir: string, id: string): Promise<void> {
  return rm(pinPath(dataDir, id), { force: true });
}

/** Each pinned id or hash, with the run that needs it, and the runs whose pins have expired. */
export async function readPins(dataDir: string) {
  const [needed, expired]: [Map<string, string>, string[]] = [new Map(), []];
  const directory = join(dataDir, 'pins');
  for (const id of existsSync(directory) ? (await readdir(directory)).filter(isRunId) : []) {
    const path = pinPath(dataDir, id);
    try {
      if (Date.now() - (await stat(path)).mtimeMs > PIN_MS) expired.push(id);
      else for (const need of (await readFile(path, 'utf8')).split('\n')) needed.set(need, id);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
  }
  return { needed, expired };
}

function pinPath(dataDir: string, id: string): string {
  if (!isRunId(id)) throw new Error('a pin names something that is no run id');
  return join(dataDir, 'pins', id);
}
