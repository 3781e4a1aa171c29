import type { ReadBlob } from '@evalq/sandbox';
import { LRUCache } from 'lru-cache';

const MAX_BYTES = 128 * 2 ** 20;
const IDLE_MS = 600_000;

/** Reads blobs, keeping the most recently used. Trials that want one at the same time share the read. */
export function cachedBlobs(read: ReadBlob, maxBytes = MAX_BYTES): ReadBlob {
  const cache = new LRUCache<string, Buffer>({
    maxSize: maxBytes,
    sizeCalculation: (blob) => blob.length + 1,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    // A read that is evicted while under way must still reach those who wait for it.
    ignoreFetchAbort: true,
    fetchMethod: (hash) => read(hash),
  });
  return (hash) => cache.forceFetch(hash);
}
