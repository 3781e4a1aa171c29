import { compareReports, renderComparison } from '@evalq/report';
import type { GateFlags, OutputFlags } from '../flags/types.ts';
import { gateSettings, readReportFile } from '../gate-flags.ts';
import { deliver } from '../output/deliver.ts';
import { prepareOutputs } from '../output/output-files.ts';

export async function compare(
  before: string,
  after: string,
  flags: GateFlags & OutputFlags,
): Promise<number> {
  const report = compareReports(
    await readReportFile(before),
    await readReportFile(after),
    gateSettings(flags),
  );
  prepareOutputs(flags, [before, after]);
  await deliver({ report, render: renderComparison }, flags);
  return report.gate.exit_code;
}
