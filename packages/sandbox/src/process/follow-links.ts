import { readlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const MAX_LINKS = 40;

/** Where an absolute path leads, whether or not anything is there; undefined for a loop of links. */
export async function followLinks(path: string): Promise<string | undefined> {
  const pending = path.split('/');
  let reached = '/';
  let links = 0;
  for (let part = pending.shift(); part !== undefined; part = pending.shift()) {
    const next = join(reached, part);
    const target = await readlink(next).catch(() => undefined);
    if (target === undefined) {
      reached = next;
      continue;
    }
    if (++links > MAX_LINKS) return undefined;
    reached = target.startsWith('/') ? '/' : dirname(next);
    pending.unshift(...target.split('/'));
  }
  return reached;
}
