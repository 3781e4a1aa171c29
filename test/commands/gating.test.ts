// Baselines and gates through the command.
import { expect } from 'vitest';
import { chatSuite, MODEL, test, trialsOf } from '../support/index.ts';

test('two system prompts are gated against each other over a 200-row CSV, with a judge, two turns and a canned tool', async ({
  scene,
}) => {
  const provider = await scene.scripted(
    ({ model, system, prompt, messages }) => {
      if (model === 'judge')
        return `Verdict: {"score": ${prompt.includes('go away') ? 2 : 9}, "reasoning": "tone"}`;
      const [order] = /\d+/.exec(prompt);
      if (messages.length === 1) return 'Shall I look it up?';
      if (messages.at(-1).role === 'user') return { calls: [{ name: 'find_order', args: { order } }] };
      const rude = system.includes('curt') && order % 10 === 0;
      return `Order ${order} is ${messages.at(-1).text}${rude ? '; go away' : ''}.`;
    },
    { models: ['m', 'judge'] },
  );
  scene.configure({
    judge: { provider: 'scripted', model: 'judge' },
    targets: {
      kind: { model: 'scripted/m', system: 'Be kind.' },
      curt: { model: 'scripted/m', system: 'Be curt.' },
    },
  });
  const rows = Array.from(
    { length: 200 },
    (_, index) => `${1000 + index},"Where is order ${1000 + index}, please?"`,
  );
  scene.write('suites/orders.csv', ['order,question', ...rows].join('\n'));
  scene.write('suites/support.yaml', {
    cases: [
      {
        id: 'order',
        dataset: { path: 'orders.csv', id: 'order' },
        prompt: ['{{ question }}', 'Yes.'],
        tools: [
          {
            name: 'find_order',
            description: 'Finds an order',
            parameters: { type: 'object' },
            result: 'shipped',
          },
        ],
        checks: [
          { tool_called: { tool: 'find_order', args: '{{ order }}' } },
          { contains: 'Order {{ order }} is shipped' },
          { judge: { rubric: 'The reply is polite.' } },
        ],
      },
    ],
  });
  const gate = (baseline, ...more) =>
    scene.report(
      'run',
      '--target',
      'kind',
      '--target',
      'curt',
      '--baseline-target',
      baseline,
      '--max-cost',
      5,
      '--concurrency',
      32,
      ...more,
    );

  const { code, report } = await gate('kind');

  expect([code, report.comparison.regressions.length, report.self_judged]).toEqual([3, 20, false]);
  expect(report.targets.map(({ summary }) => summary.passed)).toEqual([200, 180]);
  expect(report.summary.cost_usd + report.summary.judge_cost_usd).toBeCloseTo(provider.bill().usd, 9);
  expect(new Set(trialsOf(report).map(({ turns }) => turns))).toEqual(new Set([3]));
  expect((await scene.evalq('wait', report.run_id, '--gate', 'significant', '--min-pass-rate', 0)).code).toBe(
    3,
  );
  expect((await scene.evalq('wait', report.run_id, '--baseline-target', 'curt')).code).toBe(0);
});

test('a baseline shows a real fall and no false one, and stays with the run', async ({ scene }) => {
  let failing = ['1', '2'];
  await scene.scripted(({ prompt }) => ({
    text: failing.includes(prompt.split(' ')[2]) ? 'no' : 'ok',
    usage: { output: 60 },
  }));
  scene.write('suites/s.yaml', chatSuite(30, { max_output_tokens: 64 }));
  await scene.evalq('run', ...MODEL, '--out', 'base.json');
  const against = (...more) =>
    scene.report('run', ...MODEL, '--baseline', 'base.json', '--min-pass-rate', 0, ...more);

  expect((await scene.evalq('run', ...MODEL, '--baseline', 'base.json', '--out', './base.json')).code).toBe(
    2,
  );

  // Half of these fail, against a fifteenth of the baseline's.
  const filtered = await against('--filter', 'c1,c2,c3,c4');
  expect([filtered.code, filtered.report.comparison.common]).toEqual([0, 4]);

  failing = ['1', '2', '30'];
  const cut = await against('--max-cost', 0.0025, '--concurrency', 1);
  expect([cut.code, cut.report.comparison.regressions]).toEqual([4, []]);
  expect((await scene.evalq('wait', cut.report.run_id, '--max-incomplete', 30)).code).toBe(0);

  const resumed = await scene.report('resume', cut.report.run_id, '--max-cost', 1, '--out', 'after.json');
  expect([resumed.code, resumed.report.comparison.regressions]).toMatchObject([3, [{ key: 'chat/c30' }]]);
  expect(await scene.evalq('compare', 'base.json', 'after.json')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('chat/c30'),
  });
  expect(
    (await scene.evalq('compare', 'base.json', 'after.json', '--max-regressions', 1, '--tolerance', 0.05))
      .code,
  ).toBe(0);
  expect((await scene.evalq('compare', 'after.json', 'base.json')).code).toBe(0);

  scene.write('suites/s.yaml', { ...chatSuite(3), name: 'other' });
  expect(await scene.evalq('run', ...MODEL, '--baseline', 'base.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no case in common'),
  });
});
