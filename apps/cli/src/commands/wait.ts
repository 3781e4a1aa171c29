import type { GateOptions, WhereOptions } from '@evalq/runner/options';
import { withRun } from '@evalq/runner/with-run';
import { terminalContext } from '../context.ts';
import type { OutputFlags } from '../flags/types.ts';
import { Reporter } from '../output/reporter.ts';

/** Ctrl+C ends the waiting, and not the run. */
export async function wait(id: string, flags: WhereOptions & GateOptions & OutputFlags): Promise<number> {
  const context = terminalContext(flags);
  const reporter = await Reporter.forStoredRun(flags);
  return withRun(id, 'control', flags, context, async (run) => {
    await run.events(context.emit);
    return reporter.report(run);
  });
}
