import { formatCount, plural, someOf } from '@evalq/core';
import { signedPoints } from '../format.ts';
import { type Content, markup } from '../render/markup.ts';
import { beforeAndAfter, pValueText } from '../render/words.ts';
import type { Comparison, Difference, Report } from '../report.ts';
import { intervalBar } from './chart.ts';
import { table } from './page-frame.ts';

const DIFFERENCE_COLUMNS = ['Verdict', 'Pass share, 95% interval', 'Could show'];
const ARROWS: Record<Difference['verdict'], string> = { better: '▲', worse: '▼', 'not distinguishable': '≈' };

export function comparisons({ comparison, between_targets }: Report): Content {
  const rows = between_targets.map(({ target, against, difference }) => [
    markup`${target}<small>against ${against}</small>`,
    ...differenceCells(difference),
  ]);
  const between =
    rows.length > 0 &&
    comparison?.baseline_target === undefined &&
    markup`<section><h2>Between targets</h2>${table('Between targets', ['Target', ...DIFFERENCE_COLUMNS], rows)}</section>`;
  return [comparison && againstBaseline(comparison), between];
}

function againstBaseline({ targets, added, removed }: Comparison): Content {
  const rows = targets.map((compared) => {
    const { target, baseline } = compared;
    const { passRate, score, cost } = beforeAndAfter(compared);
    return [
      markup`${target}${baseline !== target && markup`<small>against ${baseline}</small>`}<small>${formatCount(compared.regressions)} regressed, ${formatCount(compared.fixes)} fixed</small>`,
      ...differenceCells(compared.difference),
      passRate,
      score,
      cost,
    ];
  });
  const head = ['Target', ...DIFFERENCE_COLUMNS, 'Pass rate', 'Mean score', 'Cost'];
  return markup`<section><h2>Against the baseline</h2>${table('Against the baseline', head, rows)}
${added.length > 0 && markup`<p class="muted">Added: ${someOf(added, 20)}</p>`}
${removed.length > 0 && markup`<p class="muted">Only in the baseline: ${someOf(removed, 20)}</p>`}</section>`;
}

function differenceCells(found: Difference | null): Content[] {
  if (!found) return ['nothing to compare', 'n/a', 'n/a'];
  const { verdict, value, low, high, cases, smallest_detectable } = found;
  const tone = verdict === 'not distinguishable' ? 'level' : verdict;
  const bar = intervalBar(found, -1, tone);
  return [
    markup`<b class="${tone}">${ARROWS[verdict]} ${verdict}</b><small>${pValueText(found)}</small>`,
    markup`<span class="interval wide"><b>${signedPoints(value)} pp</b>${bar}</span><small>${signedPoints(low)} to ${signedPoints(high)}</small>`,
    markup`${smallest_detectable === null ? 'too few cases' : `${signedPoints(smallest_detectable).slice(1)} pp or more`}<small>with ${plural(cases, 'case')}</small>`,
  ];
}
