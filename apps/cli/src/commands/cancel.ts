import type { WhereOptions } from '@evalq/runner/options';
import { withRun } from '@evalq/runner/with-run';
import { terminalContext } from '../context.ts';
import { EXIT } from '../exit-codes.ts';
import { printLine } from '../output/terminal.ts';

export function cancel(name: string, flags: WhereOptions): Promise<number> {
  return withRun(name, 'control', flags, terminalContext(), async (run) => {
    const { id } = run;
    const stopped = await run.cancel();
    await printLine(
      stopped ? `Cancelled run ${id}. \`evalq wait ${id}\` gives its report.` : `Run ${id} is not going.`,
    );
    return EXIT.ok;
  });
}
