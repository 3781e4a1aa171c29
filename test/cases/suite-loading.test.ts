// What the loader decides, as the command shows it.
import { expect } from 'vitest';
import { test } from '../support/index.ts';

test('a suite that may misgrade is warned of, and a named judge grades its solutions', async ({ scene }) => {
  const judge = await scene.scripted(() => '{"score": 1}');
  scene.write('suites/sums.csv', 'Sums;\nQuestion;Answer\n1+1?;2\n2+2?;4\n3+3?;6\n');
  scene.write('suites/s.yaml', {
    cases: [
      {
        id: 'sum',
        dataset: 'sums.csv',
        prompt: '{{ question }}',
        solution: '{{ answer }}',
        checks: [{ contains: '{{ answer }}' }, { judge: { rubric: 'Is right.' } }],
      },
    ],
  });

  const validated = await scene.evalq('validate');
  const run = await scene.report('run', '--target', 'solution', '--judge-model', 'scripted/m', '--limit', 2);

  for (const { code, stderr } of [validated, run])
    expect([code, stderr.match(/contains finds a number/g)?.length]).toEqual([0, 1]);
  expect([run.report.summary.passed, judge.requests.length]).toEqual([2, 2]);
});
