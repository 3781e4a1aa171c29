import { UsageError } from '@evalq/core';
import { EXIT } from '../exit-codes.ts';
import type { OutputFlags, RunFlags } from '../flags/types.ts';
import { LocalRun } from '../fleet/local-run.ts';
import { ownAbilities, runHere } from '../fleet/run-here.ts';
import { afterSpending } from '../fleet/start-run.ts';
import { Reporter } from '../output/reporter.ts';
import { loadProject } from '../project.ts';
import { isSkippedForKeys } from '../submission/check-workers.ts';
import { draftRun } from '../submission/draft-run.ts';
import { dryRun } from '../submission/dry-run.ts';
import { apiLookup, vetRun } from '../submission/vet-run.ts';

export async function run(suites: string[], flags: RunFlags & OutputFlags): Promise<number> {
  if (flags.redisIsFlag) {
    throw new UsageError('`evalq run` starts a Redis of its own. Leave --redis out, or use `evalq submit`.');
  }
  const project = await loadProject(flags);
  const draft = await draftRun(suites, flags, project);
  if (flags.dryRun) return dryRun(draft, apiLookup(project), flags.json);
  const terms = { advisory: draft.manifest.gate.advisory, json: flags.json };
  if (await isSkippedForKeys(draft.lanes, [ownAbilities(project, flags)], terms)) return EXIT.ok;

  const submission = vetRun(draft, apiLookup(project));
  const reporter = new Reporter(flags, project.keys);
  const local = new LocalRun(flags.dataDir, submission.manifest.run_id);
  if (!(await runHere(local, { ...submission, blobs: draft.blobs }, project, flags))) return EXIT.interrupted;
  return reporter.report(local.read).catch(afterSpending);
}
