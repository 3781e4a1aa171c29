import { afterSpending } from '@evalq/runner/errors';
import type { ResumeOptions } from '@evalq/runner/options';
import { withRun } from '@evalq/runner/with-run';
import { terminalContext } from '../context.ts';
import { EXIT } from '../exit-codes.ts';
import type { OutputFlags } from '../flags/types.ts';
import { Reporter } from '../output/reporter.ts';

export function resume(id: string, flags: ResumeOptions & OutputFlags): Promise<number> {
  return withRun(id, 'resume', flags, terminalContext(flags), async (run) => {
    const reporter = await Reporter.forStoredRun(flags);
    const { cancelled, keys } = await run.resume(flags);
    const exitCode = await reporter.report(run, keys).catch(afterSpending);
    return cancelled ? EXIT.interrupted : exitCode;
  });
}
