import { createHash } from 'node:crypto';
import { type Manifest, modelName, type Price } from '@evalq/core';
import { findPrice } from '@evalq/models/price/find-price';
import { defaultModel } from '@evalq/models/providers';
import type { Lane } from '@evalq/queue';
import { checkGate, type Report } from '@evalq/report';
import { newRunId } from '@evalq/store/run-id';
import { loadSuites, planRun } from '@evalq/suite';
import type { RunFlags } from '../flags/types.ts';
import { gateSettings, readBaseline } from '../gate-flags.ts';
import { warn } from '../output/terminal.ts';
import type { Project } from '../project.ts';
import { groupLanes, modelsOf } from './lanes.ts';
import { refuseLeaks } from './refuse-leaks.ts';

/** A run with everything decided that does not depend on its workers. */
export interface Draft {
  manifest: Manifest;
  lanes: Lane[];
  blobs: Map<string, Buffer>;
}

export async function draftRun(
  suites: readonly string[],
  flags: RunFlags,
  { config, keys }: Project,
  { schedule, ungated }: { schedule?: string; ungated?: boolean } = {},
): Promise<Draft> {
  const { plan, blobs, warnings } = await planRun({
    loaded: await loadSuites(suites, process.cwd(), { dataset: flags.dataset }),
    config,
    defaultModel: (provider) => defaultModel(provider, process.env),
    options: {
      ...flags,
      timeoutMs: flags.timeout,
      deadlineMs: flags.deadline,
      sandbox: flags.sandbox ?? 'auto',
      gate: gateSettings(flags),
      ungated,
    },
  });
  const now = new Date();
  const manifest: Manifest = {
    run_id: newRunId(now),
    created_at: now.toISOString(),
    prices: {},
    schedule,
    ...plan,
  };
  refuseLeaks(manifest, blobs, keys);

  const baseline = await readBaseline(flags);
  if (baseline) delete manifest.gate.baseline_target;
  checkGate(manifest, manifest.gate, baseline);
  if (baseline) freezeBaseline(baseline, manifest, blobs);

  const lanes = groupLanes(manifest);
  const prices: [string, Price][] = [];
  for (const model of modelsOf(lanes)) {
    const price = await findPrice(model, config.prices);
    if (price) prices.push([modelName(model), price]);
  }
  for (const warning of warnings) warn(warning);
  return { manifest: { ...manifest, prices: Object.fromEntries(prices) }, lanes, blobs };
}

/** A comparison needs none of its text, which a redacted run must not store. */
function freezeBaseline(baseline: Report, manifest: Manifest, blobs: Map<string, Buffer>): void {
  const cases = baseline.cases.map(({ description, skip_reason, trials, ...result }) => ({
    ...result,
    tags: [],
    trials: trials.map(({ final, error, transcript, tool_calls, ...trial }) => ({ ...trial, checks: [] })),
  }));
  const figures: Report = { ...baseline, halted: [], comparison: undefined, gate: undefined, cases };
  const blob = Buffer.from(JSON.stringify(figures));
  manifest.baseline = createHash('sha256').update(blob).digest('hex');
  manifest.blobs.push(manifest.baseline);
  blobs.set(manifest.baseline, blob);
}
