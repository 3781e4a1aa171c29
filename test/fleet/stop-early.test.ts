import { expect } from 'vitest';
import { MODEL, RUN_ID, test, until } from '../support/index.ts';

const IDS = Array.from({ length: 50 }, (_, index) => `c${index}`);
const BASELINE = ['--baseline', 'baseline.json'];
const GATE = ['--gate', 'significant', '--stop-early', '--seed', 5];

const ranCases = ({ cases }) => cases.filter(({ trials }) => trials.length > 0).map(({ id }) => id);

function writeSuiteAndBaseline(scene) {
  scene.write('s.yaml', {
    name: 's',
    defaults: { max_output_tokens: 50, checks: [{ contains: 'yes' }] },
    cases: IDS.map((id) => ({ id, prompt: id })),
  });
  const cases = IDS.map((id) => ({ suite: 's', id, status: 'pass' }));
  scene.write('baseline.json', JSON.stringify({ schema: 1, cases }));
}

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
  writeSuiteAndBaseline(scene);
  await scene.fleet(2);

  const same = await scene.report('submit', 's.yaml', '--model', 'scripted/new', ...BASELINE, ...GATE);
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

  const fallen = await scene.report('submit', 's.yaml', '--model', 'scripted/bad', ...BASELINE, ...GATE);
  expect(fallen).toMatchObject({ code: 3, report: { stopped_early: { stage: 1, cases_not_run: 40 } } });
});

test('a run goes on when its collector dies between stages, or with a stage begun and not queued', async ({
  scene,
}) => {
  const { client } = await scene.startRedis();
  let collector;
  const kill = async () => {
    await (await collector).end('SIGKILL');
    await client.del('evalq:collector');
  };
  // The stages end after 10, 15 and 20 cases.
  const provider = await scene.scripted(async ({ index }) => {
    if (index === 9 || index === 14) await kill();
    return 'yes';
  });
  writeSuiteAndBaseline(scene);
  ({ collector } = await scene.fleet(1));
  const submit = scene.start('submit', 's.yaml', ...MODEL, ...BASELINE, ...GATE, '--json');
  const ledger = `evalq:run:${(await submit.says(RUN_ID))[0]}`;
  const stageAfter = (done) =>
    until(async () => (await client.hget(ledger, 'done')) === `${done}` && client.hget(ledger, 'stage'));

  expect(await stageAfter(10)).toBe('1');
  collector = scene.collector();
  expect(await stageAfter(15)).toBe('2');
  // As far as a collector has come that dies just before it queues the stage.
  await client.hset(ledger, 'stage', 3);
  await scene.collector();

  const { code, stdout } = await submit.done;
  const report = JSON.parse(stdout);
  expect([code, report.stop_reason, report.stopped_early.stage]).toEqual([0, 'decided', 3]);
  expect([ranCases(report).length, provider.requests.length]).toEqual([20, 20]);
});
