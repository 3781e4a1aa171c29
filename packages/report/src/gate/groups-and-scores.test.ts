import { expect, test } from 'vitest';
import { differences } from '../stats/differences.ts';
import { seededRandom } from '../stats/seeded-random.ts';
import { aReport, aRun, times } from '../testing/runs.ts';
import { applyGate } from './apply-gate.ts';
import { detectableFalls } from './detectable-falls.ts';

const SIGNIFICANT = { mode: 'significant' };
const inTens = { each: (index) => ({ group: `template ${Math.floor(index / 10)}` }) };
const copies = (letters) => [...letters].flatMap((letter) => times(10, letter));

test.each([false, true])(
  'ten copies of each case in a group say no more than the case; redacted: %s',
  (redact) => {
    const figures = ({
      targets: [target],
      comparison: {
        targets: [{ difference, checks }],
      },
    }) =>
      [target.pass_hat_k[0], target.checks[0], difference, checks[0].difference].flatMap(
        ({ low, high, p_fall = 0 }) => [low, high, p_fall],
      );
    const options = { ...inTens, manifest: { redact } };
    const grouped = applyGate(
      aReport(copies('ppppff'), options),
      SIGNIFICANT,
      aReport(copies('pppppp'), options),
    );
    const single = applyGate(aReport([...'ppppff']), SIGNIFICANT, aReport([...'pppppp']));
    expect(figures(grouped)).toEqual(figures(single).map((figure) => expect.closeTo(figure, 6)));
    expect(grouped.gate.exit_code).toBe(0);
    expect(JSON.stringify(grouped).includes('template')).toBe(!redact);
    expect(applyGate(aReport(copies('ppppff')), SIGNIFICANT, aReport(copies('pppppp'))).gate.exit_code).toBe(
      3,
    );
  },
);

test('too few groups are refused', () => {
  const report = aReport(copies('pppp'), inTens);
  expect(() => applyGate(report, SIGNIFICANT, report)).toThrow('has 4, since a group counts once');
});

test('a fall in partial credit fails only the gate on score', () => {
  const scoring = (score) =>
    aReport(times(6, 'pp'), { record: (_, { index }) => ({ score: score + index / 100 }) });
  const gate = (measure, score) => applyGate(scoring(score), { ...SIGNIFICANT, measure }, scoring(0.9));
  expect(
    [gate('pass', 0.8), gate('score', 0.9), gate('score', 0.8)].map((one) => one.gate.exit_code),
  ).toEqual([0, 0, 3]);
  expect(gate('score', 0.8).comparison.targets[0].score_difference).toMatchObject({
    value: -0.1,
    p_fall: 2 ** -6,
  });
});

test.each([1, 4])('the fall that a dry run names for %i trials is found about 80% of the time', (trials) => {
  const random = seededRandom(trials);
  const chances = Array.from({ length: 100 }, () => (trials === 1 ? 0.6 : 0.2 + 0.8 * random()));
  const draw = (kept) =>
    chances.map((chance) =>
      Array.from({ length: trials }, () => (random() < chance * kept ? 'p' : 'f')).join(''),
    );
  const baseline = aReport(draw(1));
  const [found] = detectableFalls(aRun({ a: draw(1) }).manifest, baseline);
  const kept = 1 - found.fall / baseline.targets[0].pass_hat_k[0].value;
  const side = (letters) => ({ counted_trials: trials, passed_trials: letters.split('p').length - 1 });
  const fires = Array.from({ length: 300 }, () => {
    const later = draw(kept);
    return (
      differences([
        draw(1).map((letters, index) => ({ before: side(letters), after: side(later[index]) })),
      ])[0].p_fall <= 0.05
    );
  });
  expect(Math.abs(fires.filter(Boolean).length / 300 - 0.8)).toBeLessThan(0.1);
  expect(found.with_4x_cases / found.fall).toBeCloseTo(0.5, 1);
});
