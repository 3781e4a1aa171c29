import { join } from 'node:path';
import { expect } from 'vitest';
import { casesOf } from './support/benchmarks.ts';
import { ROOT, test } from './support/index.ts';

test('the samples of GSM8K, MMLU and BFCL pass with their solutions and fail with nothing', async ({
  scene,
}) => {
  const suites = ['gsm8k', 'mmlu', 'bfcl'].map((name) => join(ROOT, 'suites', name));
  const { report, stderr } = await scene.report(
    'run',
    ...suites,
    '--target',
    'solution',
    '--target',
    'nothing',
  );
  const statuses = (target) =>
    report.cases.flatMap((one) => (one.target === target ? one.trials[0].status : []));
  expect(statuses('solution')).toEqual(Array(9).fill('pass'));
  expect(statuses('nothing')).toEqual(Array(9).fill('fail'));
  expect(stderr).not.toMatch(/warning/i);
});

test('a file that is not the benchmark, or not a category that it grades, is refused at its row', async ({
  scene,
}) => {
  scene.write('from-one.csv', 'Two and two?,1,2,3,4,4\n');
  await expect(casesOf('mmlu', scene.path('from-one.csv'))).rejects.toThrow(
    /from-one.csv:1: .*A to D or 0 to 3/,
  );
  scene.write('parallel.json', '{"id": "p", "question": "Go.", "function": []}\n');
  scene.write('possible_answer/parallel.json', '{"id": "p", "ground_truth": [{"f": {}}, {"f": {}}]}\n');
  await expect(casesOf('bfcl', scene.path('parallel.json'))).rejects.toThrow(
    /parallel.json:1: .*not one call/,
  );
});
