import { expect } from 'vitest';
import { casesOf } from '../support/benchmarks.ts';
import { test } from '../support/index.ts';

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
