import { readFileSync } from 'node:fs';
import { UsageError } from '@evalq/core';
import { describe, expect, test } from 'vitest';
import { applyGate, compareReports } from '../gate/apply-gate.ts';
import { reportSchema } from '../schema.ts';
import { aReport } from '../testing/runs.ts';
import { parseReport } from './parse-report.ts';

const OWN = applyGate(aReport({ a: ['pp', 'pf'], b: ['ps', 'ex'] }), {});
const TEXT = JSON.stringify(OWN, null, 2);
const edited = (fields) => JSON.stringify({ ...OWN, ...fields });

test.each([
  ['as written', TEXT],
  ['with a field of a later version', edited({ novelty: 1 })],
])('a report reads back the same %s', (_, text) => {
  expect(parseReport(text, 'base.json')).toEqual(OWN);
});

test.each([
  ['', 'it is empty'],
  [TEXT.slice(0, 500), 'not valid JSON'],
  ['[]', 'its top level'],
  ['{"name": "some-package"}', 'schema'],
  [edited({ schema: 2 }), 'Upgrade evalq'],
  [edited({ cases: [] }), 'no cases'],
  [edited({ cases: [{ ...OWN.cases[0], status: 'PASS' }] }), 'cases[0].status'],
  [edited({ cases: [...OWN.cases, OWN.cases[0]] }), 'core/c0 is in it twice'],
  [edited({ targets: OWN.targets.slice(1) }), 'not one of its targets'],
])('a file that is no whole report is refused, with the cause: %#', (text, cause) => {
  const parse = () => parseReport(text, 'base.json');
  expect(parse).toThrow(UsageError);
  expect(parse).toThrow(/^base\.json/);
  expect(parse).toThrow(cause);
});

test('a refusal does not quote the file', () => {
  expect(() => parseReport('{"final": PRIVATE}', 'base.json')).toThrow(/^(?!.*PRIVATE).*not valid JSON/);
});

describe('a report of chatcli eval', () => {
  const read = () =>
    parseReport(readFileSync(new URL('../testing/chatcli-report.json', import.meta.url), 'utf8'), 'old.json');

  test('keeps its verdicts, except a pass with a trial that never ran', () => {
    const report = reportSchema.parse(read());
    expect(report.cases.map(({ status }) => status)).toEqual([
      'pass',
      'fail',
      'error',
      'incomplete',
      'skipped',
      'skipped',
    ]);
    expect(report.summary).toMatchObject({ cost_usd: 0.008, judge_cost_usd: 0.001 });
  });

  test('serves as a baseline', () => {
    const { comparison, gate } = applyGate(aReport([...'fppfff']), { min_pass_rate: 0 }, read());
    expect(comparison).toMatchObject({
      regressions: [{ key: 'core/c0' }],
      fixes: [{ key: 'core/c1' }, { key: 'core/c2' }],
      changed: [],
      common: 3,
      cost_before: 0.007,
    });
    expect(gate).toMatchObject({
      exit_code: 3,
      warnings: [
        expect.stringContaining('different kind'),
        expect.stringContaining('2 cases with uncounted trials'),
        expect.stringContaining('another number of trials'),
      ],
    });
  });

  test('is incomplete, as the later of two, where its cap cut it', () => {
    expect(compareReports(read(), read(), {}).gate.failures).toEqual([
      expect.stringContaining('2 cases without a verdict'),
    ]);
  });
});

test("a script's report needs only each case's suite, id and status", () => {
  const written = (status) =>
    parseReport(JSON.stringify({ schema: 1, cases: [{ suite: 'core', id: 'c0', status }] }), 'f');
  const exits = ['pass', 'fail', 'error', 'incomplete'].map(
    (status) => compareReports(written('pass'), written(status), {}).gate.exit_code,
  );
  expect(exits).toEqual([0, 3, 3, 4]);
  expect(applyGate(aReport(['p']), {}, written('pass'))).toMatchObject({
    comparison: { cost_before: null },
    gate: { warnings: [] },
  });
});
