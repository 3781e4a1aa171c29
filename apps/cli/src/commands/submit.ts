import { readStatus } from '@evalq/queue';
import { EXIT } from '../exit-codes.ts';
import type { OutputFlags, RunFlags } from '../flags/types.ts';
import { fleetResults } from '../fleet/fleet-results.ts';
import { followRun } from '../fleet/follow-run.ts';
import { holdUps } from '../fleet/hold-ups.ts';
import { afterSpending, startRun } from '../fleet/start-run.ts';
import { fleetAddress, withFleet } from '../fleet/with-fleet.ts';
import { interruption } from '../interruption.ts';
import { Reporter } from '../output/reporter.ts';
import { printLine, say } from '../output/terminal.ts';
import { loadProject } from '../project.ts';
import { draftRun } from '../submission/draft-run.ts';
import { dryRun } from '../submission/dry-run.ts';
import { vetForFleet } from '../submission/vet-for-fleet.ts';
import { apiLookup } from '../submission/vet-run.ts';

export async function submit(
  suites: string[],
  flags: RunFlags & OutputFlags & { detach?: boolean },
): Promise<number> {
  const project = await loadProject(flags);
  const draft = await draftRun(suites, flags, project);
  if (flags.dryRun) return dryRun(draft, apiLookup(project), flags.json);
  const reporter = new Reporter(flags, project.keys);

  return withFleet(fleetAddress(flags), async (fleet) => {
    // The stdout of a detached submit holds an id or nothing.
    const json = flags.json || flags.detach;
    const submission = await vetForFleet(fleet, draft, project, { ...flags, json, mayBeSkipped: true });
    if (!submission) return EXIT.ok;
    const id = submission.manifest.run_id;

    if (flags.detach) {
      await startRun(fleet.redis, submission, draft.blobs, () => printLine(id));
      const status = await readStatus(fleet.redis, id);
      for (const notice of status ? (await holdUps(fleet.redis, status, submission.lanes)).notices : [])
        say(notice);
      return EXIT.ok;
    }
    const following = { quiet: flags.quiet, cancel: interruption() };
    return startRun(fleet.redis, submission, draft.blobs, () => followRun(fleet, id, following))
      .then(() => reporter.report(fleetResults(fleet, id)))
      .catch(afterSpending);
  });
}
