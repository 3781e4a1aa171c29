import type { Capabilities, Submission } from '@evalq/queue';
import { capabilitiesOf } from '@evalq/worker';
import type { ExecutionFlags } from '../flags/types.ts';
import type { Project } from '../project.ts';
import { executionSettings } from '../service/execution-settings.ts';
import { followRun } from './follow-run.ts';
import type { LocalRun } from './local-run.ts';
import { type PrivateFleet, withPrivateFleet } from './private-fleet.ts';
import { withPrivateWorker } from './private-worker.ts';
import { afterSpending, blobReader, startRun } from './start-run.ts';

/** Whether Docker answers is found out later, with a better message. */
export function ownAbilities({ providers }: Project, flags: ExecutionFlags): Capabilities {
  return capabilitiesOf(providers, ['none', 'docker', 'process'], executionSettings(flags).allowNetwork);
}

/** Runs a new run to its end in this process. Gives false if it was interrupted before it began. */
export async function runHere(
  run: LocalRun,
  { blobs, ...submission }: Submission & { blobs: Map<string, Buffer> },
  project: Project,
  flags: ExecutionFlags & { quiet?: boolean },
): Promise<boolean> {
  const follow = (fleet: PrivateFleet) =>
    followRun(fleet, run.id, { quiet: flags.quiet, cancel: fleet.interrupted, alone: true });
  await withPrivateFleet(run, submission, (fleet) =>
    withPrivateWorker(fleet, { submission, readBlob: blobReader(blobs), project, flags }, () =>
      startRun(fleet.redis, submission, blobs, () => follow(fleet)).catch(afterSpending),
    ),
  );
  return run.stored.exists;
}
