import { leakCheck } from '@evalq/core';
import type { Report } from '@evalq/report';
import { gateResults, readBaseline } from '@evalq/runner/gate';
import type { GateOptions } from '@evalq/runner/options';
import type { RunHandle } from '@evalq/runner/run-handle';
import { EXIT } from '../exit-codes.ts';
import type { OutputFlags } from '../flags/types.ts';
import { deliver } from './deliver.ts';
import { prepareOutputs } from './output-files.ts';
import { say } from './terminal.ts';

/** Turns a run's results into its outputs and its exit code, with a command's flags over the run's own gate. */
export class Reporter {
  constructor(
    private readonly flags: GateOptions & OutputFlags,
    private readonly baseline?: Report,
  ) {
    prepareOutputs(flags);
  }

  static async forStoredRun(flags: GateOptions & OutputFlags): Promise<Reporter> {
    return new Reporter(flags, await readBaseline(flags, process.cwd()));
  }

  /** `keys`: the provider keys that a redacted report is searched for. */
  async report(run: RunHandle, keys: readonly string[] = []): Promise<number> {
    const results = await run.results(false);
    const report = gateResults(results, this.flags, this.baseline);
    const detailed =
      this.flags.html && !report.redacted
        ? gateResults(await run.results(true), this.flags, this.baseline)
        : undefined;
    const check = report.redacted ? leakCheck(results.sentinels, keys) : undefined;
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
