import { submitDetached, submitRun } from '@evalq/runner/fleet/submit-run';
import { prepareRun } from '@evalq/runner/prepare/prepare-run';
import { terminalContext } from '../context.ts';
import { EXIT } from '../exit-codes.ts';
import type { OutputFlags, RunFlags } from '../flags/types.ts';
import { dryRun } from '../output/dry-run.ts';
import { Reporter } from '../output/reporter.ts';
import { printLine } from '../output/terminal.ts';

export async function submit(
  suites: string[],
  flags: RunFlags & OutputFlags & { detach?: boolean },
): Promise<number> {
  const context = terminalContext(flags);
  const prepared = await prepareRun(suites, flags, context);
  if (flags.dryRun) return dryRun(prepared, context, flags.json);
  if (flags.detach) {
    await submitDetached(prepared, flags, context, printLine);
    return EXIT.ok;
  }
  const reporter = new Reporter(flags);
  return submitRun(prepared, flags, context, (run) => reporter.report(run, prepared.project.keys));
}
