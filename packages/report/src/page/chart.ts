import { formatUsd } from '@evalq/core';
import { percent } from '../format.ts';
import { type Content, type Markup, markup } from '../render/markup.ts';
import type { Estimate } from '../report.ts';

const [WIDTH, HEIGHT] = [540, 220];
const PLOT = { left: 62, right: WIDTH - 24, top: 12, bottom: HEIGHT - 42 };

// Series differ in shape and dash as well as colour. There are 7 shapes to 6 colours, so pairs repeat late.
const COLOURS = 6;
const DASHES = ['none', '7 4', '2 4', '10 3 2 3'];
const SHAPES = [
  'M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0',
  'M-4-4h8v8h-8z',
  'M0-5.5l5.5 9.5h-11z',
  'M0-6l6 6-6 6-6-6z',
  'M0 5.5l5.5-9.5h-11z',
  'M-2-5.5h4v3.5h3.5v4h-3.5v3.5h-4v-3.5h-3.5v-4h3.5z',
  'M-5-5h10l-10 10h10z',
];

export interface Axis {
  title?: string;
  min: number;
  max: number;
  ticks: { at: number; label: string }[];
}

export interface Point {
  x: number;
  y: number;
  range?: readonly [number, number];
  /** Drawn hollow. */
  partial?: boolean;
  label: string;
}

export interface Series {
  name: string;
  /** Chooses its colour, shape and dash. */
  index: number;
  points: Point[];
}

export interface Chart {
  title: string;
  note: string;
  x: Axis;
  y: Axis;
  series: Series[];
  /** Sets the series a few pixels apart, where they share their x values and would hide each other. */
  dodge?: boolean;
}

export const SHARE_AXIS: Axis = {
  min: 0,
  max: 1,
  ticks: [0, 0.25, 0.5, 0.75, 1].map((at) => ({ at, label: percent(at) })),
};

/** From zero to a round figure above the dearest. */
export function costAxis(costs: readonly number[], title?: string): Axis {
  const most = costs.reduce((a, b) => Math.max(a, b), 0) || 0.01;
  const decade = 10 ** Math.floor(Math.log10(most / 4));
  const step = decade * ([1, 2, 5].find((times) => times * decade * 4 >= most) ?? 10);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
  return {
    title,
    min: 0,
    max: ticks.at(-1) ?? most,
    ticks: ticks.map((at) => ({ at, label: formatUsd(at) })),
  };
}

export function seriesClass(index: number): string {
  return `series-${index % COLOURS}`;
}

export function seriesIcon(index: number): Markup {
  return markup`<svg class="icon ${seriesClass(index)}" viewBox="-7 -7 14 14" aria-hidden="true"><path class="dot" d="${SHAPES[index % SHAPES.length]}"/></svg>`;
}

/** An estimate and its interval, on a track from `min` to 1. A track that crosses zero marks it. */
export function intervalBar(
  { value, low, high }: Pick<Estimate, 'value' | 'low' | 'high'>,
  min: number,
  tone: string,
): Markup {
  const x = scale({ min, max: 1, ticks: [] }, 5, 115);
  const zero = min < 0 && markup`<path class="zero" d="M${x(0)} 0V12"/>`;
  return markup`<svg class="${tone}" viewBox="0 0 120 12" aria-hidden="true"><path class="track" d="M5 6H115"/>${zero}<path class="span" d="M${x(low)} 6H${x(high)}"/><circle class="dot" cx="${x(value)}" cy="6" r="3.5"/></svg>`;
}

export function chart({ title, note, x, y, series, dodge }: Chart): Markup {
  const across = scale(x, PLOT.left, PLOT.right);
  const up = scale(y, PLOT.bottom, PLOT.top);
  const spacing = dodge ? Math.min(7, 36 / series.length) : 0;
  const drawn = series.map((one, place) => {
    const shift = (place - (series.length - 1) / 2) * spacing;
    return drawSeries(one, (value) => across(value) + shift, up);
  });
  return markup`<figure class="card">
<figcaption><h2>${title}</h2><span class="muted">${note}</span></figcaption>
<svg class="chart" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}. ${note}">
${y.ticks.map(
  ({ at, label }) =>
    markup`<path class="rule" d="M${PLOT.left} ${up(at)}H${PLOT.right}"/><text x="${PLOT.left - 8}" y="${up(at) + 4}" text-anchor="end">${label}</text>`,
)}
${x.ticks.map(({ at, label }) => markup`<text x="${across(at)}" y="${PLOT.bottom + 19}" text-anchor="middle">${label}</text>`)}
<text x="${(PLOT.left + PLOT.right) / 2}" y="${HEIGHT - 4}" text-anchor="middle">${x.title}</text>
${drawn}</svg>
<ul class="legend">${series.map(({ name, index }) => markup`<li>${seriesIcon(index)}${name}</li>`)}</ul>
</figure>`;
}

type Scale = (value: number) => number;

function scale({ min, max }: Axis, from: number, to: number): Scale {
  return (value) => Math.round(from + (max > min ? (value - min) / (max - min) : 0.5) * (to - from));
}

function drawSeries({ name, index, points }: Series, across: Scale, up: Scale): Content {
  const line = points.map(({ x, y }) => `${across(x)},${up(y)}`).join(' ');
  const marks = points.map(({ x, y, range, partial, label }) => [
    range && markup`<path class="whisker" d="M${across(x)} ${up(range[0])}V${up(range[1])}"/>`,
    markup`<path class="dot${partial && ' hollow'}" transform="translate(${across(x)} ${up(y)})" d="${SHAPES[index % SHAPES.length]}"><title>${name}: ${label}</title></path>`,
  ]);
  return markup`<g class="${seriesClass(index)}"><polyline points="${line}" stroke-dasharray="${DASHES[index % DASHES.length]}"/>${marks}</g>`;
}
