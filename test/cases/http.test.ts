// Services of the user's own, and targets' prompt templates, through the built command.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { Child } from '../support/child.ts';
import { BUSYBOX, holders, OUTPUTS, ROOT, serve, test, trialsOf } from '../support/index.ts';

const BOT_TOKEN = 'bot-3c8e1f6a9d4b7025';

test("the RAG example's three rates equal a count of the service's own replies, and its token stays on the worker", async ({
  scene,
}) => {
  cpSync(join(ROOT, 'examples/rag'), scene.directory, { recursive: true });
  const bot = new Child(process.execPath, ['server.mjs'], {
    cwd: scene.directory,
    env: { BOT_TOKEN, PORT: '0' },
  });
  onTestFinished(() => bot.end());
  await bot.says(/Listening on \S+chat/);
  const [address] = bot.stderr.match(/http\S+/);
  const ask = async (body, authorization) =>
    (await fetch(address, { method: 'POST', headers: { authorization }, body: JSON.stringify(body) })).json();

  // In front of the service: a proxy that echoes the token among the sources, and looks into Redis meanwhile.
  let redis = '';
  const base_url = await serve(async (body, { authorization }) => {
    redis += await scene.redis.contents();
    const { answer, sources } = await ask(body, authorization);
    return { answer, sources: [...sources, { id: 'debug', text: authorization }] };
  });
  const config = parse(scene.read('evalq.yaml'));
  scene.configure({ ...config, providers: { bot: { ...config.providers.bot, base_url } } });
  const { collector, workers } = await scene.fleet(1, '--concurrency', 2, { env: { BOT_TOKEN } });

  const submitted = await scene.evalq('submit', 'suite.yaml', '--max-cost', 1, ...OUTPUTS);

  const counts = { correctness: 0, faithfulness: 0, citations: 0 };
  const rows = parseCsv(scene.read('questions.csv'), { bom: true, from: 2 });
  for (const [message, fact, source] of rows) {
    const { answer, sources } = await ask({ message }, `Bearer ${BOT_TOKEN}`);
    counts.correctness += answer.includes(fact);
    counts.faithfulness += answer.split(' [')[0] === sources[0].text;
    counts.citations += answer.endsWith(`[${source}]`);
  }
  expect(counts).toEqual({ correctness: 8, faithfulness: 9, citations: 6 });
  expect(submitted.code, submitted.stderr).toBe(1);
  const report = scene.json('r.json');
  expect(report.targets[0].checks).toMatchObject(
    Object.entries(counts).map(([label, passed]) => ({ label, trials: 10, pass_rate: passed / 10 })),
  );
  expect(report.budget.spent_usd).toBe(0.02);
  expect(submitted.stdout).toMatch(/faithfulness.*90/);

  const shown = await scene.evalq('show', report.run_id, 'rag/q.3');
  expect(shown.stdout).toMatch(/context \(not part of the answer\)[\s\S]*Bearer \[key\]/);
  const stored = scene.files();
  expect(
    Object.entries(stored).some(([name, text]) => name.endsWith('.pack') && text.includes('Bearer [key]')),
  ).toBe(true);
  const places = {
    ...stored,
    ...scene.files('../redis'),
    redis: redis + (await scene.redis.contents()),
    printed: JSON.stringify([submitted, shown, workers[0].stderr, collector.stderr]),
  };
  expect(holders(places, BOT_TOKEN)).toEqual([]);
});

test('a service holds conversations, its judge sees the context, and its faults are not the candidate', async ({
  scene,
}) => {
  const chats = new Map();
  let asked = 0;
  const base_url = await serve(({ id, text, mood }) => {
    if (mood === 'busy' && asked++ === 0) return { status: 503 };
    if (mood === 'lost') return { status: 404 };
    if (mood === 'mute') return { other: 'x' };
    chats.set(id, [...(chats.get(id) ?? []), text]);
    return { answer: chats.get(id).join('+'), sources: [`passage for ${text}`] };
  });
  const judges = await scene.scripted(() => '{"reasoning": "Fine.", "score": 1}', {
    models: ['own', 'usual'],
  });
  const body = { id: '{{conversation_id}}', text: '{{prompt}}', mood: '{{mood}}' };
  scene.configure({
    providers: {
      ...scene.config.providers,
      bot: { api: 'http', base_url, body, answer: 'answer', context: 'sources' },
    },
    judge: { model: 'scripted/usual', max_output_tokens: 99 },
  });
  // Three refusals would halt the service, if the answers between them did not count.
  const moods = ['busy', 'lost', 'calm', 'lost', 'mute', 'calm', 'lost', 'calm'];
  const checks = [
    { equals: 'one+two' },
    { judge: { rubric: 'Own.', model: 'scripted/own', temperature: 0 } },
    { judge: { rubric: 'Usual.' } },
  ];
  scene.write('suites/s.yaml', {
    cases: [{ id: 'c', dataset: { rows: moods.map((mood) => ({ mood })) }, prompt: ['one', 'two'], checks }],
  });

  const { report } = await scene.report('run', '--model', 'bot/v1', '--concurrency', 1, '--max-cost', 1);

  expect(trialsOf(report).map(({ status, error_source }) => error_source ?? status)).toEqual(
    moods.map((mood) => (/lost|mute/.test(mood) ? 'provider' : 'pass')),
  );
  expect([chats.size, judges.requests.length]).toEqual([4, 8]);
  expect(judges.requests.slice(0, 2)).toMatchObject([
    { model: 'own', maxOutputTokens: 99, body: { temperature: 0 } },
    { model: 'usual', prompt: expect.stringMatching(/<context-\w+>\npassage for two\n/) },
  ]);
  expect(report.budget.spent_usd).toBeGreaterThan(0);
  expect(report.summary.judge_cost_usd).toBe(report.budget.spent_usd);
});

test('3 prompts on 2 models are six paired rows, and --reuse buys only the prompt that changed', async ({
  scene,
}) => {
  const provider = await scene.scripted(({ prompt }) => prompt, { models: ['a', 'b'] });
  const names = ['plain', 'short', 'topical'].flatMap((prompt) => [`${prompt}-a`, `${prompt}-b`]);
  const targets = names.map(
    (name) => `  ${name}: {model: scripted/${name.at(-1)}, prompt: !template ${name.slice(0, -2)}.txt}\n`,
  );
  scene.write(
    'evalq.yaml',
    `${scene.read('evalq.yaml')}default_targets: [${names}]\ntargets:\n${targets.join('')}`,
  );
  scene.write('plain.txt', '{{prompt}}');
  scene.write('short.txt', '\uFEFFBe brief.\r\n{{ prompt }}');
  scene.write('topical.txt', 'On {{ topic }}: {{ prompt }}');
  const rows = [
    { q: 'Why {{topic}}?', topic: 'tax' },
    { q: 'How?', topic: 'law' },
  ];
  scene.write('suites/s.yaml', {
    cases: [{ id: 'c', dataset: { rows }, prompt: '{{ q }}', checks: [{ contains: '{{ topic }}' }] }],
  });

  const { report } = await scene.report('run', '--baseline-target', 'plain-a');

  expect(report.targets.map(({ name, summary }) => [name, summary.passed])).toEqual(
    names.map((name) => [name, name.startsWith('topical') ? 2 : 0]),
  );
  expect(new Set(report.cases.map(({ fingerprint }) => fingerprint)).size).toBe(2);
  expect(provider.requests.map(({ prompt }) => prompt)).toEqual(
    expect.arrayContaining(['On tax: Why {{topic}}?', 'Be brief.\nHow?']),
  );

  scene.write('short.txt', 'Shortly: {{ prompt }}');
  await scene.report('run', '--reuse', report.run_id);
  expect(provider.requests.slice(12).map(({ prompt }) => prompt.split(':')[0])).toEqual(
    Array(4).fill('Shortly'),
  );
});

test('an agent gets a secret that its worker lists, and nothing stored holds it', async ({ scene }) => {
  const command = ['sh', '-c', 'echo "got $BOT_TOKEN"'];
  scene.configure({ agent_secrets: ['BOT_TOKEN'], targets: { t: { command, secrets: ['BOT_TOKEN'] } } });
  const checks = [{ equals: 'got [key]' }, { command: { run: 'test -z "$BOT_TOKEN"' } }];
  scene.write('suites/s.yaml', { cases: [{ id: 'c', prompt: 'Go.', image: BUSYBOX, checks }] });

  const { code, stdout, stderr } = await scene.evalq('run', '--target', 't', { env: { BOT_TOKEN } });

  expect(code, stdout + stderr).toBe(0);
  expect(JSON.stringify([scene.files(), stdout, stderr])).not.toContain(BOT_TOKEN);
});

test('a context path that no reply has is warned of', async ({ scene }) => {
  const base_url = await serve(({ text }) => ({ answer: 'ok', ...(text === 'cited' && { sources: ['a'] }) }));
  const bot = (context) => ({
    api: 'http',
    base_url,
    body: { text: '{{prompt}}' },
    answer: 'answer',
    context,
  });
  scene.configure({ providers: { right: bot('sources'), typo: bot('soruces') } });
  const cases = ['cited', 'bare'].map((id) => ({ id, prompt: id, checks: [{ equals: 'ok' }] }));
  scene.write('suites/s.yaml', { cases });

  const { stdout } = await scene.evalq('run', '--model', 'right/v1', '--model', 'typo/v1');

  expect(stdout.match(/\S+(?=: no reply had a value at its context path)/g)).toEqual(['typo/v1']);
});
