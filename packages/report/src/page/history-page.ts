import { plural } from '@evalq/core';
import { cost } from '../format.ts';
import { groupBy } from '../group-by.ts';
import { type HistoryEntry, oldestFirst } from '../history.ts';
import { HISTORY_COLUMNS, historyRows, startOf, subjectOf } from '../render/history-rows.ts';
import { type Markup, markup } from '../render/markup.ts';
import { estimate } from '../render/words.ts';
import { type Axis, chart, costAxis, type Point, SHARE_AXIS } from './chart.ts';
import { pageFrame, table } from './page-frame.ts';

type TargetInRun = HistoryEntry['targets'][number];

/** Each schedule, or each set of suites, gets its own charts: their figures cannot be compared. */
export function renderHistoryHtml(entries: readonly HistoryEntry[]): string {
  const sections = [...groupBy(oldestFirst(entries), subjectOf)].map(
    ([subject, runs]) => markup`<section><h2 class="subject">${subject}</h2>${charts(runs)}
${table(`Runs of ${subject}`, HISTORY_COLUMNS, historyRows(runs.toReversed()))}</section>`,
  );
  const heading = markup`<header><div><h1><span class="brand">evalq</span> history</h1>
<p>${plural(entries.length, 'finished run')}.</p></div></header>`;
  return pageFrame('evalq: history', [heading, sections]);
}

function charts(runs: readonly HistoryEntry[]): Markup {
  const placed = runs.flatMap((run, x) => run.targets.map((target) => ({ x, when: startOf(run), target })));
  const byTarget = [...groupBy(placed, ({ target }) => target.name)];
  const seriesOf = (pointOf: (target: TargetInRun) => Omit<Point, 'x'> | undefined) =>
    byTarget.map(([name, own], index) => ({
      name,
      index,
      points: own.flatMap(({ x, when, target }) => {
        const point = pointOf(target);
        return point
          ? [{ ...point, x, partial: target.summary.partial, label: `${when}, ${point.label}` }]
          : [];
      }),
    }));
  const k = commonK(placed.map(({ target }) => target));
  const passing = seriesOf(({ pass_hat_k }) => {
    const at = pass_hat_k.find((found) => found.k === k);
    return at && { y: at.value, range: [at.low, at.high], label: estimate(at) };
  });
  const costs = seriesOf(({ summary: { cost_usd } }) =>
    cost_usd === null ? undefined : { y: cost_usd, label: cost(cost_usd) },
  );
  const x = runAxis(runs);
  const dollars = costAxis(costs.flatMap(({ points }) => points.map(({ y }) => y)));
  return markup`<div class="charts">
${chart({ title: `pass^${k}`, note: 'With 95% intervals; hollow marks are partial runs', x, y: SHARE_AXIS, series: passing, dodge: runs.length <= 15 })}
${chart({ title: 'Cost', note: "Each target's own; an unknown cost is not drawn", x, y: dollars, series: costs })}</div>`;
}

/** The largest k that every complete run reached, so that one line means one thing. */
function commonK(targets: readonly TargetInRun[]): number {
  const reached = targets.flatMap(({ summary, pass_hat_k }) =>
    summary.partial ? [] : (pass_hat_k.at(-1)?.k ?? []),
  );
  return reached.length > 0 ? reached.reduce((a, b) => Math.min(a, b)) : 1;
}

function runAxis(runs: readonly HistoryEntry[]): Axis {
  const every = Math.ceil(runs.length / 7);
  const oneDay = new Set(runs.map((run) => startOf(run).slice(0, 10))).size === 1;
  const ticks = runs
    .map((run, at) => ({ at, label: oneDay ? startOf(run).slice(11) : startOf(run).slice(5, 10) }))
    .filter(({ at }) => at % every === 0);
  return {
    title: `runs, by ${oneDay ? 'time (UTC)' : 'month and day'}`,
    min: -0.4,
    max: runs.length - 0.6,
    ticks,
  };
}
