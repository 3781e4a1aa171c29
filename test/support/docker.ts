import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { LABELS } from '@evalq/sandbox/docker/labels';

/** Small, and quick to start. */
export const BUSYBOX = 'evalq-busybox:local';
export const REDIS_IMAGE = 'evalq-redis:local';

export async function docker(...args) {
  return (await promisify(execFile)('docker', args)).stdout.trim();
}

/** The ids of a run's containers, stopped ones included. */
export async function containersOf(runId) {
  const listed = await docker('ps', '--all', '--quiet', '--filter', `label=${LABELS.run}=${runId}`);
  return listed.split('\n').filter(Boolean);
}
