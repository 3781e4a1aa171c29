import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { formatCount, UsageError } from '@evalq/core';
import { formatBytes, LIMITS } from '../limits.ts';
import { type NamedPath, onFile } from '../read-file.ts';

export type TarEntry = { name: string; mode: number } & (
  | { type: 'file'; read(): Buffer }
  | { type: 'directory' }
  | { type: 'symlink'; linkname: string }
);

interface IgnoreRules {
  ignores(name: string): boolean;
  /** Whether an exception could bring back something inside an ignored directory. */
  mayKeepBelow(name: string): boolean;
}

/** Everything under a directory, in name order, links not followed. Sizes are checked before any file is read. */
export function listDirectory(root: NamedPath, rules?: IgnoreRules): TarEntry[] {
  if (!onFile(root.name, () => statSync(root.path)).isDirectory())
    throw new UsageError(`${root.name} is not a directory`);
  const entries: TarEntry[] = [];
  let bytes = 0;

  function add(name: string): void {
    const path = join(root.path, name);
    const shown = join(root.name, name);
    const ignored = rules?.ignores(name);
    if (ignored && !rules?.mayKeepBelow(name)) return;
    const stats = onFile(shown, () => lstatSync(path));
    const mode = stats.mode & 0o777;
    if (stats.isDirectory()) {
      const count = entries.push({ type: 'directory', name, mode });
      addChildren(name);
      if (ignored && entries.length === count) entries.pop();
    } else if (ignored) return;
    else if (stats.isSymbolicLink())
      entries.push({ type: 'symlink', name, mode: 0o777, linkname: readlinkSync(path) });
    else if (stats.isFile()) {
      bytes += stats.size;
      entries.push({ type: 'file', name, mode, read: () => onFile(shown, () => readFileSync(path)) });
    } else throw new UsageError(`${shown} is a socket, pipe or device, and cannot be copied; remove it`);
    if (bytes > LIMITS.directoryBytes || entries.length > LIMITS.directoryEntries) {
      throw new UsageError(
        `${root.name} is over the limit of ${formatBytes(LIMITS.directoryBytes)} or ${formatCount(LIMITS.directoryEntries)} entries; ` +
          'put large files in an image, and leave them out of a build context with .dockerignore',
      );
    }
  }

  function addChildren(parent: string): void {
    const names = onFile(join(root.name, parent), () => readdirSync(join(root.path, parent)));
    for (const name of names.sort()) add(parent ? `${parent}/${name}` : name);
  }

  addChildren('');
  return entries;
}

/** One time for every entry, so that equal content gives equal bytes. Zip, and so Python's wheels, refuse 1970. */
const MTIME = new Date('2000-01-01T00:00:00Z');

export async function packTar(entries: readonly TarEntry[]): Promise<Buffer> {
  const tar = (await import('tar-stream')).default.pack();
  for (const entry of entries) {
    const header = { name: entry.name, type: entry.type, mode: entry.mode, mtime: MTIME, uid: 0, gid: 0 };
    if (entry.type === 'file') tar.entry(header, entry.read());
    else tar.entry(entry.type === 'symlink' ? { ...header, linkname: entry.linkname } : header);
  }
  tar.finalize();
  const chunks: Buffer[] = [];
  for await (const chunk of tar) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks);
}
