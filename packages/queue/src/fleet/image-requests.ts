import type { ImageRemoval, RemovedImages } from '@evalq/core';
import { keys } from '../redis/keys.ts';
import { answerRequests, askWorkers, type Connection } from './worker-requests.ts';

// A fleet's images are on its workers' engines, so `prune` has the workers remove them.

const ANSWER_MS = 120_000;

export function removeImagesOnWorkers(fleet: Connection, removal: ImageRemoval) {
  return askWorkers<RemovedImages>(fleet, keys.imageRequests, removal, ANSWER_MS);
}

export function answerImageRequests(
  fleet: Connection,
  remove: (removal: ImageRemoval) => Promise<RemovedImages>,
  onError: (error: unknown) => void,
): Promise<() => void> {
  return answerRequests(fleet, keys.imageRequests, remove, onError);
}
