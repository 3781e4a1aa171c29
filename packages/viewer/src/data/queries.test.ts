import { applyGate } from '@evalq/report';
import { aReport, times } from '@evalq/report/testing/runs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { queryCases, queryCauses } from './case-queries.ts';
import { compareSides } from './compare-sides.ts';
import { indexRun } from './run-index.ts';

const keysOf = ({ items }) => items.map(({ key }) => key.replace('core/', '')).join(' ');

const ANSWERS = ['Paris is the capital', 'The capital is Rome (2*3)', 'math'];
const SEARCHED = indexRun(
  aReport(
    { a: ['p', 'f', 'f'], b: ['p', 'p', 'p'] },
    {
      each: (index) => ({ id: ['geo.1', 'geo.2', 'sum'][index], tags: [['Math'], ['math 2'], []][index] }),
      record: (_, { index, target }) => ({ final: target === 'a' ? ANSWERS[index] : 'other' }),
    },
  ),
);

test.each([
  ['PARIS', 'geo.1'],
  ['rome capital', 'geo.2'],
  ['capital rome', 'geo.2'],
  ['"the capital is"', 'geo.2'],
  ['math', 'geo.1 geo.2 sum'],
  ['tag:math', 'geo.1'],
  ['tag:"math 2"', 'geo.2'],
  ['geo.*', 'geo.1 geo.2'],
  ['c*/s?m', 'sum'],
  ['(2*3', 'geo.2'],
  ['[{', ''],
  ['answer was', 'geo.2 sum'],
])('a search for %s finds %s', (search, found) => {
  expect(keysOf(queryCases(SEARCHED, { search }))).toBe(found);
});

test("a target narrows the search and the filters' counts", () => {
  expect(keysOf(queryCases(SEARCHED, { search: 'paris', target: 'b' }))).toBe('');
  expect(['a', 'b'].map((target) => queryCases(SEARCHED, { target }).counts.failed)).toEqual([2, 0]);
});

test('an offset past the end gives the last page', () => {
  expect(queryCases(indexRun(aReport(times(250, 'p'))), { offset: 900 })).toMatchObject({
    offset: 200,
    total: 250,
  });
});

test('causes count a case once over its targets, and tell outages apart by status and not by time', () => {
  const errors = ['HTTP 503 after 12s', 'HTTP 503 after 9s', 'HTTP 429 after 9s'];
  const record = (letter, { index }) => (letter === 'x' ? { error: errors[index] } : {});
  const index = indexRun(aReport({ a: ['ff', 'fx', 'xp'], b: ['fx', 'pp', 'pp'] }, { record }));
  expect(
    queryCauses(index, {}).items.map(({ name, counted, trials, cases }) => [name, counted, trials, cases]),
  ).toEqual([
    ['contains 4', true, 4, 2],
    ['provider error: HTTP 503 after 12s', false, 2, 2],
    ['provider error: HTTP 429 after 9s', false, 1, 1],
  ]);
});

test('a comparison has the figures, the regressions and the fixes of the gate', () => {
  const trials = fc.string({ unit: fc.constantFrom(...'pppffexs'), minLength: 2, maxLength: 2 });
  const side = fc
    .array(trials, { maxLength: 12 })
    .map((cases) => aReport(['pp', ...cases], { each: (at) => ({ group: `${at % 5}` }) }));
  const property = fc.property(side, side, (before, after) => {
    const { comparison } = applyGate(after, {}, before);
    const { target, baseline, regressions, fixes, checks, tags, ...figures } = comparison.targets[0];
    const sides = { before: { target }, after: { target } };
    expect(compareSides(indexRun(before), indexRun(after), sides)).toMatchObject({
      ...figures,
      counts: {
        regressed: regressions,
        fixed: fixes,
        added: comparison.added.length,
        removed: comparison.removed.length,
      },
    });
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
