import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { type ChunkedPayload, type Redis, readBlob, releaseBlobs } from '@evalq/queue';
import { blobPath, saveBlob } from '@evalq/store/blobs';

// The blobs of a large run wait on the collector's disk, and pass through Redis only a few at a time.

const ROW_BYTES = 3 * 2 ** 20;

/** Moves blobs from Redis to the disk. One that a run or a schedule holds stays in Redis too. */
export async function keepBlobs(redis: Redis, dataDir: string, hashes: readonly string[]): Promise<void> {
  const fresh = hashes.filter((hash) => !existsSync(blobPath(dataDir, hash)));
  await Promise.all(fresh.map(async (hash) => saveBlob(dataDir, hash, await readBlob(redis, hash))));
  await releaseBlobs(redis, hashes, 'upload', { keepSeconds: 0 });
}

/** Its rows are pieces of the blob, in base64. */
export async function keptBlob(dataDir: string, hash: string): Promise<ChunkedPayload<null, string>> {
  const blob = await readFile(blobPath(dataDir, hash));
  const rows = Array.from({ length: Math.ceil(blob.length / ROW_BYTES) }, (_, row) =>
    blob.toString('base64', row * ROW_BYTES, (row + 1) * ROW_BYTES),
  );
  return { head: null, rows };
}
