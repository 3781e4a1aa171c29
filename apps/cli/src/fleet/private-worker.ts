import { imageFor, messageOf, TrialFault, UsageError } from '@evalq/core';
import type { Submission } from '@evalq/queue';
import type { ImageSource, ReadBlob } from '@evalq/sandbox';
import { startWorker, type Worker } from '@evalq/worker';
import type { ExecutionFlags } from '../flags/types.ts';
import type { Project } from '../project.ts';
import { executionSettings } from '../service/execution-settings.ts';
import type { PrivateFleet } from './private-fleet.ts';

export interface PrivateWork {
  submission: Submission;
  readBlob: ReadBlob;
  project: Project;
  flags: ExecutionFlags;
}

const LOCK_TIMEOUT_MS = 30_000;

/** Calls `use` with a worker for this run alone, once its images are known to serve. */
export async function withPrivateWorker(
  fleet: PrivateFleet,
  work: PrivateWork,
  use: () => Promise<void>,
): Promise<void> {
  const { lanes } = work.submission;
  const kind = lanes.find(({ sandbox }) => sandbox !== 'none')?.sandbox ?? 'none';
  const worker = await startWorker(fleet, {
    ...executionSettings(work.flags),
    providers: work.project.providers,
    lockTimeoutMs: LOCK_TIMEOUT_MS,
    sandbox: kind === 'none' ? 'auto' : kind,
    withoutDocker: kind !== 'docker',
  });
  try {
    if (kind === 'docker') await prepareImages(worker, work, fleet.interrupted);
    if (!fleet.interrupted.aborted) await use();
  } finally {
    await worker.stop(0);
  }
}

async function prepareImages(
  worker: Worker,
  { submission, readBlob }: PrivateWork,
  interrupted: AbortSignal,
): Promise<void> {
  try {
    for (const image of imagesOf(submission))
      await worker.engines.of('docker')?.prepare(image, readBlob, interrupted);
  } catch (error) {
    if (!interrupted.aborted) throw error instanceof TrialFault ? new UsageError(messageOf(error)) : error;
  }
}

/** Undefined stands for the default image. */
export function imagesOf({ manifest, lanes }: Submission): (ImageSource | undefined)[] {
  const images = new Map<string | undefined, ImageSource | undefined>();
  for (const lane of lanes.filter(({ sandbox }) => sandbox === 'docker')) {
    const target = manifest.targets[lane.target];
    for (const testCase of lane.cases.map((index) => manifest.cases[index])) {
      const image = testCase && target && imageFor(testCase, target);
      images.set(JSON.stringify(image), image);
    }
  }
  return [...images.values()];
}
