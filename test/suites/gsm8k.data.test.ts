import { join } from 'node:path';
import { expect } from 'vitest';
import { casesOf, dataFile, jsonLines, statusOf } from '../support/benchmarks.ts';
import { ROOT, test } from '../support/index.ts';

const DATA = dataFile('gsm8k.jsonl');
const MODELS = ['6b_finetuning', '6b_verification', '175b_finetuning', '175b_verification'];

test("gives OpenAI's label to each of 5,276 recorded answers", { timeout: 900_000 }, async ({ scene }) => {
  const recorded = jsonLines(dataFile('gsm8k-model-answers.jsonl'));
  const byQuestion = new Map(jsonLines(DATA).map(({ question }, index) => [question, recorded[index]]));
  const script = ({ model, prompt }) =>
    byQuestion.get(prompt.slice(0, prompt.lastIndexOf('\n\n')))[model].solution;
  await scene.scripted(script, { models: MODELS });
  const targets = MODELS.flatMap((model) => ['--model', `scripted/${model}`]);
  const { report } = await scene.report('run', join(ROOT, 'suites/gsm8k'), '--dataset', DATA, ...targets);

  const disagreeing = report.cases.filter(({ id, target, trials: [{ status }] }) => {
    const { is_correct } = recorded[Number(id.split('.')[1]) - 1][target.split('/')[1]];
    return status !== (is_correct ? 'pass' : 'fail');
  });
  expect(disagreeing).toEqual([]);
  expect(report.cases).toHaveLength(5276);
});

test('passes every worked solution, and no answer that is ten times too large', async () => {
  const rows = jsonLines(DATA);
  const cases = await casesOf('gsm8k', DATA);
  const statuses = async (answerTo) =>
    new Set(
      await Promise.all(cases.map((one, index) => statusOf(one, { final: answerTo(rows[index].answer) }))),
    );
  expect(await statuses((worked) => worked)).toEqual(new Set(['pass']));
  expect(await statuses((worked) => `${worked.replaceAll(',', '')}0`)).toEqual(new Set(['fail']));
});
