import { leakCheck } from '@evalq/core';
import { applyGate, type GatedReport, type Report } from '@evalq/report';
import type { Results, Transcripts } from '@evalq/store/read-results';
import { EXIT } from '../exit-codes.ts';
import type { GateFlags, OutputFlags } from '../flags/types.ts';
import { gateSettings, readBaseline } from '../gate-flags.ts';
import { deliver } from './deliver.ts';
import { prepareOutputs } from './output-files.ts';
import { say } from './terminal.ts';

export type ReadResults = (transcripts: Transcripts) => Promise<Results>;

/** Turns a run's results into its outputs and its exit code, with a command's flags over the run's own gate. */
export class Reporter {
  constructor(
    private readonly flags: GateFlags & OutputFlags,
    private readonly keys: readonly string[],
    private readonly baseline?: Report,
  ) {
    prepareOutputs(flags);
  }

  static async forStoredRun(flags: GateFlags & OutputFlags, keys: readonly string[] = []): Promise<Reporter> {
    return new Reporter(flags, keys, await readBaseline(flags));
  }

  /** Throws a `UsageError` where the gate cannot be applied. */
  gate({ report, gate, baseline }: Results): GatedReport {
    const settings = { ...gate, ...gateSettings(this.flags) };
    if (this.baseline) return applyGate(report, { ...settings, baseline_target: undefined }, this.baseline);
    return applyGate(report, settings, settings.baseline_target === undefined ? baseline : undefined);
  }

  async report(read: ReadResults): Promise<number> {
    const results = await read(false);
    const report = this.gate(results);
    const detailed = this.flags.html && !report.redacted ? this.gate(await read(true)) : undefined;
    const check = report.redacted ? leakCheck(results.sentinels, this.keys) : undefined;
    await deliver({ report, detailed, check }, this.flags);
    if (!results.finished) {
      say(
        `evalq: run ${report.run_id} never finished: its process was killed, or Redis lost it. This is what was stored.`,
      );
      return EXIT.failed;
    }
    return report.stop_reason === 'cancelled' ? EXIT.interrupted : report.gate.exit_code;
  }
}
