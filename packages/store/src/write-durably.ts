import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** After a crash the file is either as it was or whole. */
export async function writeDurably(path: string, content: string | Buffer | Iterable<string>): Promise<void> {
  const draft = `${path}.draft`;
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
  await syncDirectory(dirname(path));
}

export async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path, 'r');
  await directory.sync().finally(() => directory.close());
}
