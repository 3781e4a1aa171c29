import { formatUsd, type Price, plural } from '@evalq/core';
import { Screen } from '@evalq/report/render/screen';
import type { Context } from '@evalq/runner/context';
import { outlineRun, type RunOutline } from '@evalq/runner/prepare/outline-run';
import type { PreparedRun } from '@evalq/runner/prepare/prepare-run';
import { apiLookup, validateRun } from '@evalq/runner/prepare/validate-run';
import { EXIT } from '../exit-codes.ts';
import { print, printJson } from './terminal.ts';

/** Shows what a run would do, and then refuses what the run itself would. */
export async function dryRun(prepared: PreparedRun, context: Context, json = false): Promise<number> {
  const apiOf = apiLookup(prepared.project);
  const outline = outlineRun(prepared, apiOf);
  await (json ? printJson(outline) : print(render(outline)));
  validateRun(prepared, apiOf, context);
  return EXIT.ok;
}

function render(outline: RunOutline): string {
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
  const byToken = `${formatUsd(price.input)} in, ${formatUsd(price.output)} out`;
  const byRequest = price.request !== undefined && `${formatUsd(price.request)} a request`;
  const parts = [(!byRequest || price.input + price.output > 0) && byToken, byRequest].filter(Boolean);
  return `${parts.join(', ')} (${source}${varies})`;
}
