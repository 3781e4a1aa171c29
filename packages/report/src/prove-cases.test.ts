import { expect, test } from 'vitest';
import { buildReport } from './build/build-report.ts';
import { proveCases } from './prove-cases.ts';
import { renderProof } from './render/proof.ts';
import { aRun } from './testing/runs.ts';

const check = (kind, passed, weight = 1) => ({ kind, label: kind, passed, score: Number(passed), weight });
const JUDGED = {
  checks: [
    { kind: 'contains', spec: '4', weight: 1 },
    { kind: 'judge', spec: { rubric: 'Polite.' }, weight: 1 },
  ],
};
const unjudged = (passed) => ({
  error_source: 'judge',
  checks: [check('contains', passed), check('judge', false)],
});

function prove(solution, nothing, definition = {}, records = {}) {
  const run = aRun(
    { solution: [solution], nothing: [nothing] },
    {
      manifest: { targets: ['solution', 'nothing'].map((name) => ({ name, kind: name })) },
      each: () => ({ solution: { steps: [], answer: '4' }, ...definition }),
      record: (_, { target }) => records[target],
    },
  );
  return proveCases(buildReport(run.manifest, run.records, run.outcome), run.manifest);
}

test.each([
  ['its solution passes and doing nothing fails', prove('p', 'f'), 'proved', true],
  ['its solution fails', prove('f', 'f'), 'broken', false],
  ['its solution fails once in two', prove('pf', 'ff'), 'broken', false],
  ['doing nothing passes', prove('p', 'p'), 'broken', false],
  ['its solution times out', prove('e', 'f'), 'errored', false],
  ['doing nothing was not graded', prove('p', 'x'), 'errored', false],
  ['its solution never ran', prove('-', 'f'), 'errored', false],
  ['it has no solution', prove('f', 'f', { solution: undefined }), 'unproved', true],
  ['it has no solution, and doing nothing passes', prove('f', 'p', { solution: undefined }), 'broken', false],
  ['it rests on a judge', prove('x', 'f', JUDGED, { solution: unjudged(true) }), 'unproved', true],
  [
    'it fails a check beside its judge',
    prove('f', 'f', JUDGED, { solution: unjudged(false) }),
    'broken',
    false,
  ],
  ['it has skip:', prove('-', '-', { skip: 'later' }), 'skipped', true],
])('a case is judged by whether %s', (_, proof, status, ok) => {
  expect(proof).toMatchObject({ ok, cases: [{ key: 'core/c0', status }] });
});

test('the proof names the check that a solution fails, and those that doing nothing earns', () => {
  const nothing = { checks: [check('file_absent', true, 2), check('contains', false)] };
  expect(renderProof(prove('f', 'f', {}, { nothing }))).toBe(
    `broken    core/c0
          its solution fails contains "4"
            │ the answer was "5"
          doing nothing earns 2 points: file_absent

0 proved, 1 broken
`,
  );
});
