import { compareReports, renderComparison } from '@evalq/report';
import { gateSettings, readReportFile } from '@evalq/runner/gate';
import type { GateOptions } from '@evalq/runner/options';
import type { OutputFlags } from '../flags/types.ts';
import { deliver } from '../output/deliver.ts';
import { prepareOutputs } from '../output/output-files.ts';

export async function compare(
  before: string,
  after: string,
  flags: GateOptions & OutputFlags,
): Promise<number> {
  const baseline = await readReportFile(before, process.cwd());
  const report = compareReports(baseline, await readReportFile(after, process.cwd()), gateSettings(flags));
  prepareOutputs(flags, [before, after]);
  await deliver({ report, baseline, render: renderComparison }, flags);
  return report.gate.exit_code;
}
