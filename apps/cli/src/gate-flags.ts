import type { GateSettings } from '@evalq/core';
import type { Report } from '@evalq/report';
import { readText } from '@evalq/suite/read-file';
import type { GateFlags } from './flags/types.ts';

/** Just under the longest string that Node can hold. */
const LARGEST_REPORT_BYTES = 500 << 20;

/** Only the settings that were given. */
export function gateSettings(flags: GateFlags): GateSettings {
  const settings: GateSettings = {
    advisory: flags.advisory,
    min_pass_rate: flags.minPassRate,
    min_score: flags.minScore,
    baseline_target: flags.baselineTarget,
    max_regressions: flags.maxRegressions,
    tolerance: flags.tolerance,
    mode: flags.gate,
    max_incomplete: flags.maxIncomplete,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

export async function readReportFile(path: string): Promise<Report> {
  const { parseReport } = await import('@evalq/report/parse-report');
  return parseReport(readText({ path, name: path }, LARGEST_REPORT_BYTES), path);
}

export async function readBaseline({ baseline }: GateFlags): Promise<Report | undefined> {
  return baseline === undefined ? undefined : readReportFile(baseline);
}
