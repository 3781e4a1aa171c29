import { expect } from 'vitest';
import { test } from './support/index.ts';

const IDS = Array.from({ length: 50 }, (_, index) => `c${index}`);
const GATE = ['--gate', 'significant', '--stop-early', '--seed', 5];

const ranCases = ({ cases }) => cases.filter(({ trials }) => trials.length > 0).map(({ id }) => id);

test('a fleet buys only the stages that settle the gate, and a cap and resume change nothing', {
  timeout: 400_000,
}, async ({ scene }) => {
  const asked = [];
  const provider = await scene.scripted(
    ({ model, prompt }) => {
      asked.push(prompt);
      return { text: model === 'bad' ? 'no' : 'yes', usage: { input: 10, output: 45 } };
    },
    { models: ['old', 'new', 'bad'] },
  );
  scene.write('s.yaml', {
    name: 's',
    defaults: { max_output_tokens: 50, checks: [{ contains: 'yes' }] },
    cases: IDS.map((id) => ({ id, prompt: id })),
  });
  scene.write(
    'baseline.json',
    JSON.stringify({ schema: 1, cases: IDS.map((id) => ({ suite: 's', id, status: 'pass' })) }),
  );
  await scene.fleet(2);

  const same = await scene.report(
    'submit',
    's.yaml',
    '--model',
    'scripted/new',
    '--baseline',
    'baseline.json',
    ...GATE,
  );
  expect(same).toMatchObject({
    code: 0,
    report: {
      stop_reason: 'decided',
      budget: { spent_usd: 0.002 },
      stopped_early: { stage: 3, trials_not_run: 30, saved_usd: 0.003 },
    },
  });
  expect(asked.toSorted()).toEqual(ranCases(same.report).sort());
  expect(provider.bill().usd).toBeCloseTo(0.002, 9);

  const pair = ['--model', 'scripted/old', '--model', 'scripted/new', '--baseline-target', 'scripted/old'];
  const cut = await scene.report('submit', 's.yaml', ...pair, ...GATE, '--max-cost', 0.003);
  expect(cut).toMatchObject({ code: 4, report: { stop_reason: 'budget' } });
  const resumed = await scene.report('resume', cut.report.run_id, '--max-cost', 1);
  expect(resumed).toMatchObject({
    code: 0,
    report: { stop_reason: 'decided', budget: { spent_usd: 0.004 } },
  });
  expect([...new Set(ranCases(resumed.report))]).toEqual(ranCases(same.report));

  const fallen = await scene.report(
    'submit',
    's.yaml',
    '--model',
    'scripted/bad',
    '--baseline',
    'baseline.json',
    ...GATE,
  );
  expect(fallen).toMatchObject({ code: 3, report: { stopped_early: { stage: 1, cases_not_run: 40 } } });
});
