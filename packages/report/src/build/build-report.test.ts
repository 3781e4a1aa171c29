import { describe, expect, test } from 'vitest';
import { applyGate, compareReports } from '../gate/apply-gate.ts';
import { reportSchema } from '../schema.ts';
import { aRecord, aReport, aRun, times } from '../testing/runs.ts';
import { buildReport } from './build-report.ts';

const JUDGED = { each: () => ({ checks: [{ kind: 'judge', spec: { rubric: 'Polite.' }, weight: 1 }] }) };
const JUDGE = { provider: 'scripted', model: 'judge' };

test('a report has the public fields, and nothing that its schema lacks', () => {
  const outcome = { max_cost: 2e9, spent: 9e6, unconfirmed: 1e6, stop_reason: 'budget' };
  const report = applyGate(aReport(['pp', 'pf', 'ps'], { outcome }), {}, aReport(['pp', 'pp', 'pp']));
  expect(report).toMatchObject({
    schema: 1,
    run_id: 'run-1',
    suites: ['core'],
    duration_ms: 60_000,
    candidate: { provider: 'scripted', model: 'a' },
    self_judged: false,
    budget_exceeded: true,
    budget: { max_cost_usd: 2, spent_usd: 0.009, unconfirmed_usd: 0.001 },
    summary: {
      flaky: 1,
      trials: 5,
      cost_usd: 0.005,
      cost_per_pass_usd: 0.00125,
      input_tokens: 500,
      p50_ms: 1200,
    },
    comparison: { regressions: [{ key: 'core/c1', target: 'a', before: 'pass', after: 'fail' }] },
  });
  const written = JSON.parse(JSON.stringify(report));
  expect(reportSchema.parse(written)).toEqual(written);
});

test('a trial with no record is skipped, and a record with no trial is ignored', () => {
  const { manifest, records, outcome } = aRun({ a: ['p-'] }, { outcome: { stop_reason: 'cancelled' } });
  for (const stray of [{ n: 3 }, { key: 'core/other' }, { target: 'b' }]) records.add(aRecord('p', stray));
  const { cases, budget_exceeded } = buildReport(manifest, records, outcome);
  expect(cases).toMatchObject([
    { status: 'incomplete', trials: [{ status: 'pass' }, { status: 'skipped', skip_reason: 'cancelled' }] },
  ]);
  expect(budget_exceeded).toBe(false);
});

test('a case with its own skip: enters no figure, and does not make the run partial', () => {
  const report = aReport(['p', '-'], { each: (index) => (index ? { skip: 'not yet' } : {}) });
  expect(report.cases[1]).toMatchObject({ status: 'skipped', skip_reason: 'not yet', trials: [] });
  expect(report.summary).toMatchObject({
    skipped: 1,
    partial: false,
    pass_rate_bounds: [1, 1],
    points_possible: 1,
  });
});

test('points are weights earned, averaged over counted trials and summed over cases', () => {
  const weights = [10, 6, 4];
  const report = aReport(['pf', 'fe', 'px'], {
    each: (index) => ({ checks: [{ kind: 'contains', spec: '4', weight: weights[index] }] }),
    record: (letter) => (letter === 'p' ? {} : { score: 0.7 }),
  });
  expect(report.cases.map(({ points }) => points)).toEqual([8.5, 2.1, 4]);
  expect(report.summary).toMatchObject({ points: 14.6, points_possible: 20 });
});

test('durations are ranked over counted trials', () => {
  const report = aReport([...times(20, 'p'), 'x'], {
    record: (_, { index }) => ({ duration_ms: (index + 1) * 5 }),
  });
  expect(report.summary).toMatchObject({ p50_ms: 50, p95_ms: 95 });
});

test('several targets are summed up apart, and compared in pairs', () => {
  const report = aReport({ a: times(8, 'pp'), b: times(8, 'ff'), c: times(8, 'pp') });
  expect(report.candidate).toBeUndefined();
  expect(report.summary.cases).toBe(24);
  expect(report.targets.map(({ summary }) => summary.pass_rate)).toEqual([1, 0, 1]);
  expect(report.between_targets).toMatchObject([
    { target: 'b', against: 'a', difference: { value: -1, verdict: 'worse' } },
    { target: 'c', against: 'a', difference: { value: 0, verdict: 'not distinguishable' } },
    { target: 'c', against: 'b', difference: { value: 1, verdict: 'better' } },
  ]);
});

describe('the judge', () => {
  test('is the candidate, and marked as such, unless another is named', () => {
    expect(aReport(['p'], JUDGED)).toMatchObject({ self_judged: true, judge: { model: 'a' } });
    expect(aReport(['p'], { ...JUDGED, manifest: { judge: JUDGE } })).toMatchObject({
      self_judged: false,
      judge: JUDGE,
    });
    expect(aReport({ a: ['p'], judge: ['p'] }, { ...JUDGED, manifest: { judge: JUDGE } }).self_judged).toBe(
      true,
    );
  });

  test('has its spend and its failed samples shown apart', () => {
    const checks = [{ kind: 'judge', label: 'judge', passed: true, score: 1, weight: 1, failed_samples: 1 }];
    const { summary } = aReport(['pp'], { ...JUDGED, record: () => ({ judge_cost: 5e6, checks }) });
    expect(summary).toMatchObject({ cost_usd: 0.002, judge_cost_usd: 0.01, failed_judge_samples: 2 });
  });
});

describe('a cost that is not known is null, never zero', () => {
  const record = () => ({ unpriced: true });

  test('for a candidate', () => {
    expect(aReport(['p'], { manifest: { prices: {} }, record })).toMatchObject({
      unpriced: ['scripted/a'],
      summary: { cost_usd: null, cost_per_pass_usd: null, judge_cost_usd: 0 },
    });
  });

  test('for a judge', () => {
    expect(aReport(['p'], { ...JUDGED, manifest: { judge: JUDGE }, record })).toMatchObject({
      unpriced: ['scripted/judge'],
      summary: { cost_usd: 0.001, judge_cost_usd: null },
    });
  });

  test('for a simulated user, whose cost is also part of a comparison', () => {
    const played = (model) =>
      aReport(['p'], { each: () => ({ simulated_user: { model } }), record: () => ({ user_cost: 2e6 }) });
    expect(played('scripted/user')).toMatchObject({
      unpriced: ['scripted/user'],
      summary: { user_cost_usd: null },
    });
    const { comparison } = compareReports(played('scripted/a'), played('scripted/user'), {});
    expect(comparison).toMatchObject({ cost_before: 0.003, cost_after: null });
  });

  test('but a judge that is never called costs nothing', () => {
    expect(aReport(['f'], { manifest: { judge: JUDGE } }).unpriced).toEqual([]);
  });
});
