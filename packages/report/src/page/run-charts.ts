import { someOf } from '@evalq/core';
import { cost, percent } from '../format.ts';
import { sampleCurve } from '../render/findings.ts';
import { type Markup, markup } from '../render/markup.ts';
import { estimate } from '../render/words.ts';
import type { Report } from '../report.ts';
import { chart, costAxis, SHARE_AXIS } from './chart.ts';

export function runCharts(report: Report): Markup {
  return markup`<section class="charts">${passCurves(report)}${costAgainstPassRate(report)}</section>`;
}

function passCurves({ targets }: Report): Markup {
  const longest = targets.map(({ pass_hat_k }) => pass_hat_k).sort((a, b) => b.length - a.length)[0] ?? [];
  const ks = sampleCurve(longest, 12).map(({ k }) => k);
  // Points sit at even steps: past 100 the listed k grow by leaps.
  const ticks = ks.map((k, at) => ({ at, label: String(k) }));
  return chart({
    title: 'pass^k',
    note: 'The chance that all of k trials pass, with 95% intervals',
    x: { title: 'k', min: -0.3, max: ks.length - 0.7, ticks },
    y: SHARE_AXIS,
    dodge: true,
    series: targets.map(({ name, pass_hat_k }, index) => ({
      name,
      index,
      points: pass_hat_k
        .filter(({ k }) => ks.includes(k))
        .map((at) => ({
          x: ks.indexOf(at.k),
          y: at.value,
          range: [at.low, at.high],
          partial: at.bounds !== undefined,
          label: `pass^${at.k} ${estimate(at)}`,
        })),
    })),
  });
}

function costAgainstPassRate({ targets }: Report): Markup {
  const series = targets.flatMap(({ name, summary }, index) => {
    const { cost_usd, pass_rate, trials, partial, pass_rate_bounds } = summary;
    if (cost_usd === null || pass_rate === null) return [];
    const x = cost_usd / trials;
    const label = `${percent(pass_rate)} at ${cost(x)} a trial`;
    const range = (partial && pass_rate_bounds) || undefined;
    return [{ name, index, points: [{ x, y: pass_rate, range, partial, label }] }];
  });
  const unknown = targets.filter(({ summary }) => summary.cost_usd === null).map(({ name }) => name);
  const costs = series.flatMap(({ points }) => points.map(({ x }) => x));
  return chart({
    title: 'Cost against pass rate',
    note:
      unknown.length > 0 ? `Not shown, cost unknown: ${someOf(unknown, 4)}` : 'Up and to the left is better',
    x: costAxis(costs, 'cost per trial'),
    y: SHARE_AXIS,
    series,
  });
}
