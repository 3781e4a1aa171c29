import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { proveCases } from '@evalq/report';
import type { Context } from '../context.ts';
import { RunCancelled } from '../errors.ts';
import type { RunOptions } from '../options.ts';
import { prepareRun } from '../prepare/prepare-run.ts';
import { runLocally } from './run-locally.ts';

/** A proof is a run of `solution` and `nothing`, in a data directory that is thrown away. It sends no notice. */
export async function proveSuites(suites: readonly string[], options: RunOptions, context: Context) {
  const proving = { ...options, target: ['solution', 'nothing'], trials: 1 };
  const prepared = await prepareRun(suites, proving, context, { ungated: true });
  const dataDir = await mkdtemp(join(tmpdir(), 'evalq-proof-'));
  try {
    const project = { ...prepared.project, webhooks: [] };
    const run = await runLocally({ ...prepared, project }, { ...proving, dataDir }, context);
    const { report, sentinels } = await run.results(false);
    if (report.stop_reason === 'cancelled') throw new RunCancelled('The proof was cancelled.');
    return { proof: proveCases(report, prepared.manifest), report, sentinels };
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}
