import { formatDuration, plural } from '@evalq/core';
import { cost, percent, percentRange, points } from '../format.ts';
import { type Content, type Markup, markup } from '../render/markup.ts';
import { caseCounts, costPerPass, targetTitle } from '../render/words.ts';
import type { Estimate, Report, Summary } from '../report.ts';
import { intervalBar, seriesClass, seriesIcon } from './chart.ts';
import { table } from './page-frame.ts';

/** The targets by pass^1, best first. */
export function leaderboard({ targets }: Report): Markup {
  const k = targets.reduce((most, { pass_hat_k }) => Math.max(most, pass_hat_k.at(-1)?.k ?? 1), 1);
  const ks = [...new Set([1, k])];
  const rows = [...targets.entries()]
    .sort(([, a], [, b]) => (b.pass_hat_k[0]?.value ?? -1) - (a.pass_hat_k[0]?.value ?? -1))
    .map(([index, target]) => {
      const { summary } = target;
      const partial = (bounds: Summary['score_bounds']) => summary.partial && boundsNote(bounds);
      return [
        markup`<span class="named">${seriesIcon(index)}${targetTitle(target)}</span><small>${caseCounts(summary)}</small>`,
        markup`<b>${percent(summary.pass_rate)}</b>${partial(summary.pass_rate_bounds)}`,
        ...ks.map((wanted) =>
          intervalCell(
            target.pass_hat_k.find((at) => at.k === wanted),
            index,
          ),
        ),
        [points(summary), partial(summary.score_bounds)],
        cost(summary.cost_usd),
        costPerPass(summary),
        formatDuration(summary.p50_ms),
      ];
    });
  const head = [
    'Target',
    'Pass rate',
    ...ks.map((k) => `pass^${k}, 95% interval`),
    'Points',
    'Cost',
    'Per pass',
    'p50',
  ];
  return markup`<section id="leaderboard"><h2>Leaderboard</h2>${table('Leaderboard', head, rows)}</section>`;
}

function boundsNote(bounds: Estimate['bounds']): Content {
  return bounds ? markup`<small>partial: ${percentRange(...bounds)}</small>` : undefined;
}

function intervalCell(at: Estimate | undefined, series: number): Content {
  if (!at) return 'n/a';
  return markup`<span class="interval"><b>${percent(at.value)}</b>${intervalBar(at, 0, seriesClass(series))}</span><small>${percentRange(at.low, at.high)}, ${plural(at.cases, 'case')}</small>${boundsNote(at.bounds)}`;
}
