import { EXIT } from '../exit-codes.ts';
import type { OutputFlags, WhereFlags } from '../flags/types.ts';
import { withResults } from '../fleet/with-results.ts';
import { Reporter } from '../output/reporter.ts';

/** It shows the gate's verdict and does not exit with it; `wait` does. */
export async function report(id: string, flags: WhereFlags & OutputFlags): Promise<number> {
  const reporter = await Reporter.forStoredRun(flags);
  return withResults(id, flags, { whileGoing: false }, async (read) => {
    await reporter.report(read);
    return EXIT.ok;
  });
}
