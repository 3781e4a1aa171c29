import { type Case, modelName, toUsd } from '@evalq/core';
import { needsSandbox } from '@evalq/suite/needs-sandbox';
import { type ApiOf, estimate } from './estimate.ts';
import { modelsOf } from './lanes.ts';
import type { PreparedRun } from './prepare-run.ts';

export type RunOutline = ReturnType<typeof outlineRun>;

/** What a run would do: its trials, its prices and its largest reservation. */
export function outlineRun({ manifest, lanes, detectable }: PreparedRun, apiOf: ApiOf) {
  const trialsOf = (chosen: typeof lanes, counts = (_: Case) => true) =>
    chosen
      .flatMap(({ cases }) => cases)
      .flatMap((index) => manifest.cases[index] ?? [])
      .reduce((sum, testCase) => sum + (counts(testCase) ? testCase.trials : 0), 0);
  const { largest } = estimate({ manifest, lanes }, apiOf);
  return {
    cases: manifest.cases.filter(({ skip }) => skip === undefined).length,
    trials: trialsOf(lanes),
    targets: manifest.targets.map((candidate, index) => {
      const own = lanes.filter(({ target }) => target === index);
      return {
        name: candidate.name,
        trials: trialsOf(own),
        sandboxes: trialsOf(
          own.filter(({ sandbox }) => sandbox !== 'none'),
          (testCase) => needsSandbox(manifest, testCase, candidate),
        ),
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
    ...(detectable && { detectable }),
  };
}
