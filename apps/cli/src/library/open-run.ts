import { cancelCase } from '@evalq/runner/cancel-case';
import type { Context } from '@evalq/runner/context';
import { detailedStatus } from '@evalq/runner/detailed-status';
import { afterSpending } from '@evalq/runner/errors';
import { exportRun } from '@evalq/runner/export/export-run';
import type { ExportOptions, GateOptions, ResumeOptions, WhereOptions } from '@evalq/runner/options';
import type { RunHandle } from '@evalq/runner/run-handle';
import { type Purpose, withRun } from '@evalq/runner/with-run';
import type { OutputFlags } from '../flags/types.ts';
import type * as api from './api.ts';
import { reporterFor, splitOptions } from './call.ts';
import { functionsOf } from './functions.ts';
import { parseOptions } from './parse-options.ts';

export async function openRun(name: string, options: api.CallOptions): Promise<api.Run> {
  const { context, flags } = splitOptions(options);
  const where = parseOptions<WhereOptions>('cancel', flags, context.env);
  // Its status, so that a run which does not exist is refused here.
  const { id } = await withRun(String(name), 'control', where, context, (run) => run.status());
  return runById(id, where, context);
}

export function runById(id: string, where: WhereOptions, context: Context): api.Run {
  const open = <Result>(purpose: Purpose, use: (run: RunHandle) => Promise<Result>, within = context) =>
    withRun(id, purpose, where, within, use);
  const parse = <Parsed>(command: string, given: object) => ({
    ...parseOptions<Parsed>(command, { ...given }, context.env),
    ...where,
  });
  return {
    id,
    status: () => open('control', detailedStatus),
    events: (listener) => open('control', (run) => run.events(listener)),
    cancel: () => open('control', (run) => run.cancel()),
    cancelTrial: (name) => open('control', (run) => cancelCase(run, String(name))),

    async results(options = {}) {
      const reporter = await reporterFor(parse<GateOptions & OutputFlags>('wait', options), context);
      return open('control', async (run) => {
        await run.events(context.emit);
        return reporter.writeFiles(run);
      });
    },

    async export(options) {
      const flags = parse<ExportOptions>('export', options);
      return open('read', (run) => exportRun(run, flags, context));
    },

    async resume({ signal = new AbortController().signal, graders, targets, ...options } = {}) {
      const flags = parse<ResumeOptions & OutputFlags>('resume', options);
      const reporter = await reporterFor(flags, context);
      const resume = async (run: RunHandle) => {
        const { keys } = await run.resume(flags);
        return reporter.writeFiles(run, keys).catch(afterSpending);
      };
      return open('resume', resume, {
        ...context,
        functions: functionsOf({ graders, targets }),
        cancelSignal: () => signal,
      });
    },
  };
}
