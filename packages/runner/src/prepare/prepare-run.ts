import { createHash } from 'node:crypto';
import { type Manifest, modelName, type Price } from '@evalq/core';
import { findPrice } from '@evalq/models/price/find-price';
import { defaultModel } from '@evalq/models/providers';
import type { Lane } from '@evalq/queue';
import { checkGate, type Report } from '@evalq/report';
import { newRunId } from '@evalq/store/run-id';
import { loadSuites, planRun } from '@evalq/suite';
import type { Context } from '../context.ts';
import { gateSettings, readBaseline } from '../gate.ts';
import type { RunOptions } from '../options.ts';
import { loadProject, type Project } from '../project.ts';
import { groupLanes, modelsOf } from './lanes.ts';
import { modelWarnings } from './model-warnings.ts';
import { refuseLeaks } from './refuse-leaks.ts';

/** A run with everything decided that does not depend on its workers. */
export interface PreparedRun {
  manifest: Manifest;
  lanes: Lane[];
  blobs: Map<string, Buffer>;
  project: Project;
}

export async function prepareRun(
  suites: readonly string[],
  options: RunOptions,
  context: Context,
  { schedule, ungated }: { schedule?: string; ungated?: boolean } = {},
): Promise<PreparedRun> {
  const { cwd, env, emit } = context;
  const project = await loadProject(options, context);
  const { config, keys } = project;
  const { plan, blobs, warnings } = await planRun({
    loaded: await loadSuites(suites, cwd, { dataset: options.dataset, limit: options.limit }),
    config,
    defaultModel: (provider) => defaultModel(provider, env),
    options: {
      ...options,
      timeoutMs: options.timeout,
      deadlineMs: options.deadline,
      sandbox: options.sandbox ?? 'auto',
      gate: gateSettings(options),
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

  const baseline = await readBaseline(options, cwd);
  if (baseline) delete manifest.gate.baseline_target;
  checkGate(manifest, manifest.gate, baseline);
  if (baseline) freezeBaseline(baseline, manifest, blobs);

  const lanes = groupLanes(manifest);
  const prices: [string, Price][] = [];
  for (const model of modelsOf(lanes)) {
    const price = await findPrice(model, config.prices, { provider: project.providers.get(model.provider) });
    if (price) prices.push([modelName(model), price]);
  }
  for (const message of [...warnings, ...modelWarnings({ manifest, lanes }, project)])
    emit({ type: 'warning', message });
  return { manifest: { ...manifest, prices: Object.fromEntries(prices) }, lanes, blobs, project };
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
