import { createRun, enqueueTrials, type Redis, type Submission, storeBlobs } from '@evalq/queue';

export function blobReader(blobs: Map<string, Buffer>): (hash: string) => Promise<Buffer> {
  return async (hash) => blobs.get(hash) ?? Promise.reject(new Error(`blob ${hash} was not frozen`));
}

export function uploadBlobs(redis: Redis, blobs: Map<string, Buffer>): Promise<void> {
  return storeBlobs(redis, [...blobs.keys()], blobReader(blobs));
}

/** Creates a run and queues its trials, while `follow` watches it. */
export async function startRun(
  redis: Redis,
  submission: Submission,
  blobs: Map<string, Buffer>,
  follow: () => Promise<void>,
): Promise<void> {
  await uploadBlobs(redis, blobs);
  const generation = await createRun(redis, submission);
  await Promise.all([enqueueTrials(redis, submission, generation), follow()]);
}
