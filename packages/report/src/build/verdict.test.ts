import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { aReport, completions } from '../testing/runs.ts';

const caseOf = (letters, pass_policy = 'all') =>
  aReport([letters], { each: () => ({ pass_policy }) }).cases[0];
const count = (letters, wanted) => [...letters].filter((letter) => wanted.includes(letter)).length;

const HOLDS = {
  all: (letters) => !/[^p]/.test(letters),
  any: (letters) => letters.includes('p'),
  majority: (letters) => count(letters, 'p') > count(letters, 'fe'),
};
const policies = fc.constantFrom(...Object.keys(HOLDS));
const trials = (maxLength) => fc.string({ unit: fc.constantFrom(...'ppfexs-'), minLength: 1, maxLength });

describe('a case', () => {
  test.each([
    ['ppp', 'all', 'pass'],
    ['pss', 'all', 'incomplete'],
    ['ppx', 'all', 'incomplete'],
    ['pp-', 'all', 'incomplete'],
    ['xxx', 'all', 'incomplete'],
    ['fss', 'all', 'fail'],
    ['ppe', 'all', 'error'],
    ['efp', 'all', 'fail'],
    ['ss-', 'all', 'skipped'],
    ['pss', 'any', 'pass'],
    ['ffs', 'any', 'incomplete'],
    ['eee', 'any', 'error'],
    ['pps', 'majority', 'pass'],
    ['pfs', 'majority', 'incomplete'],
    ['ppff', 'majority', 'fail'],
    ['ffss', 'majority', 'fail'],
  ])('with trials %s under %s is %s', (letters, policy, status) => {
    expect(caseOf(letters, policy).status).toBe(status);
  });

  test('is decided exactly when every way that its uncounted trials could have gone agrees', () => {
    const property = fc.property(trials(7), policies, (letters, policy) => {
      const outcomes = completions(letters).map(HOLDS[policy]);
      let expected = letters.includes('f') ? 'fail' : 'error';
      if (outcomes.includes(true)) expected = outcomes.includes(false) ? 'incomplete' : 'pass';
      if (!/[^s-]/.test(letters)) expected = 'skipped';
      expect(caseOf(letters, policy)).toMatchObject({
        status: expected,
        flaky: /p/.test(letters) && /[fe]/.test(letters),
        pass_at_k: /p/.test(letters),
        pass_hat_k: HOLDS.all(letters),
        pass_rate: /[pfe]/.test(letters) ? count(letters, 'p') / count(letters, 'pfe') : null,
      });
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test.each(['setup', 'provider', 'judge', 'harness'])('does not count a %s error', (error_source) => {
    const [result] = aReport(['px'], { record: (letter) => (letter === 'x' ? { error_source } : {}) }).cases;
    expect(result).toMatchObject({ status: 'incomplete', pass_rate: 1, mean_score: 1, flaky: false });
  });
});

describe('a partial run', () => {
  test('has as bounds the least and the most that finishing it could give', () => {
    const property = fc.property(
      fc.array(trials(3), { minLength: 1, maxLength: 2 }),
      policies,
      (cases, policy) => {
        const target = (outcomes) => aReport(outcomes, { each: () => ({ pass_policy: policy }) }).targets[0];
        const cut = target(cases);
        const finished = completions(cases.join(' ')).map((letters) => target(letters.split(' ')));
        const expectRange = (bounds, figureOf) => {
          expect(bounds[0]).toBeCloseTo(Math.min(...finished.map(figureOf)), 9);
          expect(bounds[1]).toBeCloseTo(Math.max(...finished.map(figureOf)), 9);
        };
        expect(cut.summary.partial).toBe(finished.length > 1);
        expectRange(cut.summary.pass_rate_bounds, ({ summary }) => summary.pass_rate);
        expectRange(cut.summary.score_bounds, ({ summary }) => summary.points / summary.points_possible);
        for (const curve of ['pass_hat_k', 'pass_at_k']) {
          for (const { k, value, bounds } of cut[curve]) {
            expectRange(bounds ?? [value, value], (whole) => whole[curve][k - 1].value);
          }
        }
      },
    );
    fc.assert(property, { seed: 2, numRuns: 150 });
  });

  test('rates only its decided cases, and has no rate with none', () => {
    expect(aReport(['pp', 'fs', 'ee', 'ps', 'ss']).summary).toMatchObject({
      cases: 5,
      passed: 1,
      failed: 1,
      errored: 1,
      incomplete: 1,
      skipped: 1,
      pass_rate: 1 / 3,
      pass_rate_bounds: [0.2, 0.6],
    });
    expect(aReport(['ps', 'xx']).summary.pass_rate).toBeNull();
  });
});
