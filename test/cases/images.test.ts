// Attachments, and an agent's further models, through the built command.
import { png } from '@evalq/scripted/testing/png';
import { expect } from 'vitest';
import { test, trialsOf } from '../support/index.ts';

const SCREENSHOT = png(1920, 1080, 1_000_000);
const DATA = SCREENSHOT.toString('base64');
const VERDICT = '{"reasoning": "It is wide.", "score": 1}';
const MODEL = ['--model', 'scripted/claude-x'];

const script = ({ system, images }) =>
  system.startsWith('You grade') ? VERDICT : `${images[0]?.width} wide`;

const scripted = (scene) =>
  scene.scripted(script, { api: 'anthropic', models: ['claude-x'], prices: { input: 3, output: 15 } });

function writeSuite(scene, rubric = 'Right.') {
  const checks = [{ contains: '{{ width }}' }, { judge: { rubric } }];
  const dataset = { path: 'data/rows.csv' };
  scene.write('s.yaml', {
    cases: [{ id: 'c', dataset, prompt: 'How wide?', attachments: ['{{ file }}'], checks }],
  });
  scene.write('data/rows.csv', 'file,width\nshot.png,1920\n');
  scene.write('data/shot.png', SCREENSHOT);
}

test('a screenshot of 1 MB reaches the model and the judge under a small cap, and every output', async ({
  scene,
}) => {
  const provider = await scripted(scene);
  writeSuite(scene);
  const { code, report } = await scene.report(
    'run',
    's.yaml',
    ...MODEL,
    '--max-cost',
    0.25,
    '--trials',
    2,
    '--html',
    'r.html',
  );
  expect([code, trialsOf(report).map(({ status }) => status)]).toEqual([0, ['pass', 'pass']]);
  expect(provider.requests.map(({ images }) => images[0].data === DATA)).toEqual([true, true, true, true]);
  expect(report.budget.spent_usd).toBeCloseTo(provider.bill().usd, 9);
  expect(scene.read('r.html').split(DATA)).toHaveLength(2);

  const shown = await scene.evalq('show', 'latest', 'c.1');
  expect(shown.stdout).toMatch(/How wide\?\n.*\[image\/png, 1,00\d,\d{3} bytes\]/);
  await scene.evalq('export', 'latest', '--format', 'jsonl', '--out', 't.jsonl');
  expect(JSON.parse(scene.read('t.jsonl').split('\n')[0]).messages[0].images[0].data === DATA).toBe(true);

  writeSuite(scene, 'Exactly right.');
  expect((await scene.evalq('regrade', 'latest')).code).toBe(0);
  const again = provider.requests
    .slice(4)
    .map(({ prompt, images }) => [/Exactly/.test(prompt), images.length]);
  expect(again).toEqual([
    [true, 1],
    [true, 1],
  ]);
});

test('an image that is too large, or a target that cannot take one, is refused before any request', async ({
  scene,
}) => {
  const provider = await scripted(scene);
  const bot = {
    api: 'http',
    base_url: provider.baseUrl('anthropic'),
    body: { q: '{{prompt}}' },
    answer: 'a',
  };
  scene.configure({
    providers: { ...scene.config.providers, bot },
    targets: { agent: { command: ['true'] } },
  });
  writeSuite(scene);
  for (const target of ['agent', 'bot/x']) {
    const refused = await scene.evalq('run', 's.yaml', '--target', target, '--judge-model', MODEL[1]);
    expect(refused).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot be given attachments'),
    });
  }
  scene.write('data/shot.png', png(2, 2, 4_000_000));
  const refused = await scene.evalq('run', 's.yaml', ...MODEL);
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/shot.png is over the limit of 3.75 MiB/),
  });
  expect(provider.bill()).toMatchObject({ requests: 0, rejected: 0 });
});

const AGENT = `(async () => {
  const ask = (model, content) => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY },
    body: JSON.stringify({ model, messages: [{ role: 'user', content }] }),
  });
  await ask('m', [{ type: 'image_url', image_url: { url: 'data:image/png;base64,${png(5).toString('base64')}' } }]);
  if ((await ask('unlisted', 'Hi')).status !== 403) process.exit(1);
  await ask('dear', 'Give it a title');
})()`;

test("an agent's further models are priced, capped and part of the trial's cost", async ({ scene }) => {
  const own = await scene.scripted(() => 'ok', { models: ['m', 'unlisted'] });
  const other = await scene.scripted(() => 'A title', {
    name: 'other',
    models: ['dear'],
    prices: { input: 10, output: 20 },
  });
  await scene.scripted(() => '', { name: 'foreign', models: ['f'], api: 'gemini' });
  const agent = (...allow_models) => ({
    model: 'scripted/m',
    command: [process.execPath, '-e', AGENT],
    answer_from: 'model',
    allow_models,
  });
  scene.configure({
    targets: { agent: agent('other/dear'), unpriced: agent('other/new'), foreign: agent('foreign/f') },
  });
  scene.write('s.yaml', { cases: [{ id: 'c', prompt: 'Go.', checks: [{ equals: 'ok' }] }] });
  const flags = ['s.yaml', '--sandbox', 'process', '--max-cost', 1, '--target'];

  expect((await scene.evalq('run', ...flags, 'unpriced')).stderr).toContain('other/new has no known price');
  expect((await scene.evalq('run', ...flags, 'foreign')).stderr).toContain('foreign/f in allow_models');

  const { report } = await scene.report('run', ...flags, 'agent');
  expect([own.bill().requests, other.bill().requests]).toEqual([1, 1]);
  const cost = expect.closeTo(own.bill().usd + other.bill().usd, 9);
  expect([trialsOf(report), report.budget.spent_usd]).toMatchObject([
    [{ status: 'pass', cost_usd: cost }],
    cost,
  ]);
  const [{ record, evidence }] = await scene.trials(report.run_id);
  expect([record.model_id, evidence.messages.flatMap(({ images = [] }) => images).length]).toEqual(['m', 1]);
});
