import { afterSpending } from '@evalq/runner/errors';
import { submitRun } from '@evalq/runner/fleet/submit-run';
import { LocalRun } from '@evalq/runner/local/local-run';
import { runLocally } from '@evalq/runner/local/run-locally';
import { prepareRegrade } from '@evalq/runner/regrade/prepare-regrade';
import { withRun } from '@evalq/runner/with-run';
import { terminalContext } from '../context.ts';
import type { OutputFlags, RunFlags } from '../flags/types.ts';
import { dryRun } from '../output/dry-run.ts';
import { Reporter } from '../output/reporter.ts';

/** It runs where `resume` would: a fleet's run on that fleet, and any other here. */
export async function regrade(id: string, suites: string[], flags: RunFlags & OutputFlags): Promise<number> {
  const context = terminalContext(flags);
  const { prepared, isLocal } = await withRun(id, 'resume', flags, context, async (run) => ({
    prepared: await prepareRegrade(run, suites, flags, context),
    isLocal: run instanceof LocalRun,
  }));
  if (flags.dryRun) return dryRun(prepared, context, flags.json);
  const reporter = new Reporter(flags);
  const { keys } = prepared.project;
  if (!isLocal) return submitRun(prepared, flags, context, (run) => reporter.report(run, keys));
  return reporter.report(await runLocally(prepared, flags, context), keys).catch(afterSpending);
}
