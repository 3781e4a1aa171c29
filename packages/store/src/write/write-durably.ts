import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

export type FileContent = string | Buffer | Iterable<string>;

/** Writes `draft` and moves it to `path`, so that after a crash the file is either as it was or whole. */
export async function writeDurably(path: string, content: FileContent, draft: string): Promise<void> {
  const file = await open(draft, 'w');
  try {
    await writeFile(file, content);
    await file.sync();
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
  await rename(draft, path);
  await syncPath(dirname(path));
}

/** Flushes a file, or a directory's entries, to the disk. */
export async function syncPath(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
