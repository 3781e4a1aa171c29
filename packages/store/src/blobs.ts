import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeDurably } from './write/write-durably.ts';

export function blobPath(dataDir: string, hash: string): string {
  if (!/^[0-9a-f]{64}$/.test(hash)) throw new Error('a run names a blob that is no hash');
  return join(dataDir, 'blobs', hash);
}

/** For a run that does not exist yet. A blob is named by its content, so any writer may store it. */
export async function saveBlob(dataDir: string, hash: string, blob: Buffer): Promise<void> {
  const path = blobPath(dataDir, hash);
  await mkdir(dirname(path), { recursive: true });
  await writeDurably(path, blob, `${path}.${randomUUID()}`);
}
