import { clip, formatCount, plural, someOf } from '@evalq/core';
import { countOf } from '../numbers.ts';
import { uncountedErrors } from '../render/findings.ts';
import { type Content, type Markup, markup } from '../render/markup.ts';
import { provenanceLine } from '../render/provenance.ts';
import { gateVerdict, notices, runFacts, spend } from '../render/words.ts';
import type { GateResult, Report } from '../report.ts';
import { comparisons } from './comparisons.ts';
import { leaderboard } from './leaderboard.ts';
import { type Flag, type GridData, gridData, MARKS, trialDetails } from './page-data.ts';
import { jsonBlock, pageFrame } from './page-frame.ts';
import { pageScript } from './page-script.ts';
import { runCharts } from './run-charts.ts';

const FILTERS: [Flag, string][] = [
  ['failed', 'Failed'],
  ['flaky', 'Flaky'],
  ['regressed', 'Regressed'],
  ['unfinished', 'No verdict'],
];

/** One file that needs no network. Build the report with `transcripts` to have them in it. */
export function renderHtml(report: Report): string {
  const grid = gridData(report);
  const imageUrls = new Map<string, number>();
  const body = [
    header(report, grid),
    warnings(report),
    leaderboard(report),
    runCharts(report),
    comparisons(report),
    caseGrid(grid),
    trialDialog(),
    jsonBlock('grid-data', JSON.stringify(grid)),
    jsonBlock('trial-data', trialDetails(report, imageUrls)),
    jsonBlock('image-data', JSON.stringify([...imageUrls.keys()])),
  ];
  return pageFrame(`evalq: ${someOf(report.suites, 3)}`, body, pageScript());
}

function header(report: Report, { rows }: GridData): Markup {
  const size = [
    plural(rows.length, 'case'),
    plural(report.targets.length, 'target'),
    plural(report.summary.planned_trials, 'trial'),
  ];
  const started = `${report.started_at.slice(0, 16).replace('T', ' ')} UTC`;
  return markup`<header><div><h1><span class="brand">evalq</span> ${someOf(report.suites, 3)}</h1>
<p>${size.join(', ')}. ${spend(report)}.</p>
<p class="muted">${started} · ${runFacts({ ...report, suites: [] })}</p>
<p class="muted">${provenanceLine(report)}</p></div>
${report.gate && gateBox(report.gate, report)}</header>`;
}

function gateBox(gate: GateResult, report: Report): Markup {
  const unmet = gate.advisory ? { tone: 'advisory', glyph: '!' } : { tone: 'failed', glyph: '✗' };
  const { tone, glyph } = gate.failures.length > 0 ? unmet : { tone: 'passed', glyph: '✓' };
  const failures = gate.failures.map((failure) => markup`<li>${failure}</li>`);
  return markup`<div class="gate ${tone}"><b>${glyph} ${gateVerdict(gate, report)}</b>${failures.length > 0 && markup`<ul>${failures}</ul>`}</div>`;
}

function warnings(report: Report): Content {
  const errors = uncountedErrors(report)
    .slice(0, 3)
    .map(({ error, where }) => `${where}: ${clip(error, 300)}`);
  const items = [...notices(report), ...errors, ...(report.gate?.warnings ?? [])];
  return (
    items.length > 0 && markup`<ul class="notices">${items.map((item) => markup`<li>${item}</li>`)}</ul>`
  );
}

function caseGrid({ rows, targets }: GridData): Markup {
  const filter = (value: string, label: string, count: number) =>
    markup`<label><input type="radio" name="filter" autocomplete="off" value="${value}"${value === 'all' && ' checked'}> ${label} <span class="muted">${formatCount(count)}</span></label>`;
  const filters = FILTERS.map(([flag, label]) =>
    filter(
      flag,
      label,
      countOf(rows, ({ cells }) => cells.some(({ flags }) => flags.includes(flag))),
    ),
  );
  const key = Object.entries(MARKS).map(
    ([letter, { glyph, name }]) => markup`<li><span class="mark mark-${letter}">${glyph}</span>${name}</li>`,
  );
  return markup`<section id="cases"><h2>Cases</h2>
<div class="controls">
<div id="filters" role="radiogroup" aria-label="Show cases">${filter('all', 'All', rows.length)}${filters}</div>
<input id="search" type="search" autocomplete="off" placeholder="Case or tag" aria-label="Find a case or tag">
<span id="grid-count" class="muted" role="status"></span>
<button id="previous" type="button" hidden>Previous</button><button id="next" type="button" hidden>Next</button>
</div>
<noscript><p>The grid of cases needs JavaScript.</p></noscript>
<div class="card scroll"><table class="grid">
<thead><tr><th scope="col">Case</th>${targets.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead>
<tbody id="grid-rows"></tbody></table></div>
<ul class="legend">${key}<li>Arrow keys move between cells; Enter opens one.</li></ul></section>`;
}

function trialDialog(): Markup {
  return markup`<dialog id="dialog" aria-labelledby="dialog-title">
<div class="dialog-head"><div><h2 id="dialog-title"></h2><p id="dialog-about" class="muted"></p></div>
<button id="close" type="button">Close</button></div>
<div id="dialog-trials"></div></dialog>`;
}
