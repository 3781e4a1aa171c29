import { modelName, toUsd } from '@evalq/core';
import type { Submission } from '@evalq/queue';
import { type ApiOf, estimate } from './estimate.ts';
import { modelsOf } from './lanes.ts';

export type RunOutline = ReturnType<typeof outlineRun>;

/** What a run would do: its trials, its prices and its largest reservation. */
export function outlineRun({ manifest, lanes }: Submission, apiOf: ApiOf) {
  const trialsOf = (chosen: typeof lanes) =>
    chosen
      .flatMap(({ cases }) => cases)
      .reduce((sum, index) => sum + (manifest.cases[index]?.trials ?? 0), 0);
  const { largest } = estimate({ manifest, lanes }, apiOf);
  return {
    cases: manifest.cases.filter(({ skip }) => skip === undefined).length,
    trials: trialsOf(lanes),
    targets: manifest.targets.map(({ name }, index) => {
      const own = lanes.filter(({ target }) => target === index);
      return {
        name,
        trials: trialsOf(own),
        sandboxes: trialsOf(own.filter(({ sandbox }) => sandbox !== 'none')),
      };
    }),
    prices: Object.fromEntries(
      modelsOf(lanes)
        .map(modelName)
        .map((name) => [name, manifest.prices[name] ?? null]),
    ),
    largest_reservation: largest
      ? { usd: toUsd(largest.amount), case: largest.key, model: largest.model }
      : null,
    max_cost_usd: manifest.max_cost === null ? null : toUsd(manifest.max_cost),
  };
}
