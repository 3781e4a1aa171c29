import { formatUsd, modelName, type Price, plural, toUsd } from '@evalq/core';
import type { Submission } from '@evalq/queue';
import { Screen } from '@evalq/report/render/screen';
import { EXIT } from '../exit-codes.ts';
import { print, printJson } from '../output/terminal.ts';
import { type ApiOf, estimate } from './estimate.ts';
import { modelsOf } from './lanes.ts';
import { vetRun } from './vet-run.ts';

/** Shows what a run would do, and then refuses what the run itself would. */
export async function dryRun(submission: Submission, apiOf: ApiOf, json = false): Promise<number> {
  const outline = outlineOf(submission, apiOf);
  await (json ? printJson(outline) : print(render(outline)));
  vetRun(submission, apiOf);
  return EXIT.ok;
}

function outlineOf({ manifest, lanes }: Submission, apiOf: ApiOf) {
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

function render(outline: ReturnType<typeof outlineOf>): string {
  const { targets, largest_reservation: largest, max_cost_usd: cap } = outline;
  const screen = new Screen();
  screen.line(
    `Dry run: ${plural(outline.trials, 'trial')} of ${plural(outline.cases, 'case')}. Nothing is run.`,
  );
  screen.gap();
  const rows = targets.map(({ name, trials, sandboxes }) => [name, `${trials}`, `${sandboxes}`]);
  screen.table([['target', 'trials', 'in a sandbox'], ...rows], 2);
  const prices = Object.entries(outline.prices).map(([name, price]) => [name, describePrice(price)]);
  if (prices.length > 0) screen.heading('Prices, per million tokens');
  screen.table(prices, 2);
  screen.gap();
  if (largest) {
    screen.line(
      `Largest single reservation: ${formatUsd(largest.usd)} (${largest.case} on ${largest.model})`,
    );
    screen.line('The later requests of a conversation are longer, and reserve more.');
  }
  screen.line(cap === null ? 'No cap: give --max-cost to bound the spend.' : `Cap: ${formatUsd(cap)}`);
  return screen.toString();
}

export function describePrice(price: Price | null): string {
  if (!price) return 'no known price';
  const source = { config: 'evalq.yaml', library: 'the price library', local: 'a local model' }[price.source];
  const varies = price.tiers || price.periods ? '; varies with size or time' : '';
  return `${formatUsd(price.input)} in, ${formatUsd(price.output)} out (${source}${varies})`;
}
