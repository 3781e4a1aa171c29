// Simulated users and MCP servers, through the built command. The models and the servers are scripted.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { containersOf, MODEL, ROOT, serve, test, trialsOf } from '../support/index.ts';

const MODELS = [...MODEL, '--user-model', 'scripted/user'];

test('three roles stay under a binding cap, and a regrade asks neither the candidate nor the user', async ({
  scene,
}) => {
  const script = ({ model, turn }) => {
    const said = {
      m: 'Refunded.',
      user: turn < 3 ? 'A refund, please.' : '###STOP###',
      judge: '{"score": 1, "reason": "Good."}',
    };
    return { text: said[model], usage: { output: 200 } };
  };
  const provider = await scene.scripted(script, { models: ['m', 'user', 'judge'] });
  const suite = (rubric) => ({
    judge: 'scripted/judge',
    defaults: { trials: 40, max_output_tokens: 256, checks: [{ judge: { rubric } }] },
    cases: [{ id: 'refund', simulated_user: { instructions: 'Ask for a refund.', max_output_tokens: 256 } }],
  });
  scene.write('suites/s.yaml', suite('Is polite.'));
  const cap = 0.08;
  const { code, report } = await scene.report('run', ...MODELS, '--max-cost', cap, '--concurrency', 8);

  const { summary, budget } = report;
  const finished = trialsOf(report).filter(({ status }) => status === 'pass');
  expect([code, report.stop_reason]).toEqual([4, 'budget']);
  expect(finished.length).toBeGreaterThan(5);
  expect(finished[0]).toMatchObject({ turns: 3, user_turns: 4 });
  expect(provider.bill().usd).toBeLessThanOrEqual(budget.spent_usd);
  expect(budget.spent_usd).toBeLessThanOrEqual(cap);
  expect(Math.min(summary.cost_usd, summary.user_cost_usd, summary.judge_cost_usd)).toBeGreaterThan(0);
  expect(summary.cost_usd + summary.user_cost_usd + summary.judge_cost_usd).toBeCloseTo(budget.spent_usd, 9);

  const [asked, billed] = [provider.requests.length, provider.bill().usd];
  scene.write('suites/s.yaml', suite('Is brief.'));
  const again = (await scene.report('regrade', 'latest')).report;
  expect(new Set(provider.requests.slice(asked).map(({ model }) => model))).toEqual(new Set(['judge']));
  expect(again.budget.spent_usd).toBeCloseTo(provider.bill().usd - billed, 9);
  expect(again.summary.user_cost_usd).toBe(summary.user_cost_usd);
});

test("a user talks to an HTTP service, and its refused key is a user's error that halts the run", async ({
  scene,
}) => {
  const bodies = [];
  const base_url = await serve((body) => ({ answer: `reply ${bodies.push(body)}` }));
  const script = ({ model, turn, messages }) =>
    model === 'locked' ? { status: 401 } : turn < 2 ? `about ${messages.at(-1).text}` : '###STOP###';
  await scene.scripted(script, { models: ['user', 'locked'] });
  const body = { message: '{{prompt}}', id: '{{conversation_id}}' };
  scene.configure({
    providers: { ...scene.config.providers, bot: { api: 'http', base_url, body, answer: 'answer' } },
  });
  const simulated_user = { instructions: 'Chat.', model: 'scripted/user' };
  scene.write('suites/s.yaml', {
    cases: [{ id: 'c', prompt: 'Hi.', simulated_user, checks: [{ contains: 'reply 2' }] }],
  });

  const { report } = await scene.report('run', '--model', 'bot/v1');
  expect(report.cases[0]).toMatchObject({ status: 'pass', user_model: 'scripted/user' });
  expect(bodies).toEqual(['Hi.', 'about reply 1'].map((message) => ({ message, id: bodies[0].id })));

  const locked = await scene.report(
    'run',
    '--model',
    'bot/v1',
    '--user-model',
    'scripted/locked',
    '--trials',
    12,
    '--concurrency',
    1,
  );
  expect(trialsOf(locked.report).map(({ error_source }) => error_source)).toEqual(Array(12).fill('user'));
  expect(bodies.length).toBeLessThan(2 + 12);
});

test('servers over HTTP, in a service and in the sandbox, are fresh for each trial and keep their state for checks', async ({
  scene,
}) => {
  const server = readFileSync(join(ROOT, 'packages/trial/src/testing/shop-server.cjs'), 'utf8');
  const script = ({ turn, prompt }) =>
    turn === 0
      ? { calls: [{ name: prompt, args: { item: 'lamp' } }] }
      : { text: 'Added.', delayMs: prompt === 'quit' ? 2000 : 0 };
  await scene.scripted(script);
  const inSandbox = {
    shop: { command: ['node', '-e', server], env: { PORT: '8000' }, url: 'http://localhost:8000/old' },
  };
  const services = {
    shop: { image: 'evalq-base:local', command: ['node', '-e', server], env: { PORT: '8000' } },
  };
  const inService = { shop: { url: 'http://shop:8000/mcp' } };
  const cart = `python3 -c "import urllib.request as r; exit(r.urlopen('http://shop:8000/cart').read() != b'lamp')"`;
  scene.write('suites/s.yaml', {
    defaults: { checks: [{ tool_called: 'add' }] },
    cases: [
      {
        id: 'service',
        prompt: 'add',
        trials: 2,
        services,
        mcp: inService,
        checks: [{ command: { run: cart } }],
      },
      { id: 'sandbox', prompt: 'add', mcp: inSandbox },
      { id: 'crash', prompt: 'crash', mcp: inSandbox },
      { id: 'quit', prompt: 'quit', services, mcp: inService },
    ],
  });
  const { report } = await scene.report('run', ...MODEL);
  expect(trialsOf(report)).toMatchObject([
    ...Array(3).fill({ status: 'pass' }),
    {
      error_source: 'setup',
      error: expect.stringContaining('the MCP server shop did not answer a call of crash'),
    },
    { error_source: 'setup', error: expect.stringContaining('the MCP server shop') },
  ]);
  expect(await containersOf(report.run_id)).toEqual([]);
});

test('suites/tau-bench grades a domain by its data, by what was said, and by whether the conversation ended', async ({
  scene,
}) => {
  const repository = join(ROOT, 'test/fixtures/tau-bench');
  execFileSync('python3', [join(ROOT, 'suites/tau-bench/prepare.py'), repository, scene.path('tau')]);
  const lend = (book_id) => ({ calls: [{ name: 'lend_book', args: { book_id, member_id: 'm1' } }] });
  const plays = {
    right: [lend('b9'), lend('b1'), 'The deposit is 1,200 cents.'],
    'wrong-book': [lend('b2'), 'The deposit is 1200 cents.'],
    'said-beside-a-call': [{ ...lend('b1'), text: '1200 cents.' }, 'Done.'],
    endless: [lend('b1'), ...Array(30).fill('1200 cents. Anything else?')],
    transfers: [
      lend('b1'),
      '1200 cents. Anything else?',
      { calls: [{ name: 'transfer_to_human_agents', args: {} }] },
    ],
  };
  const script = ({ model, turn, messages }) => {
    if (model !== 'user') return plays[model][turn];
    return turn === 0 || messages.at(-1).text.endsWith('else?') ? 'I would like a book.' : '###STOP###';
  };
  await scene.scripted(script, { models: [...Object.keys(plays), 'user'] });
  const targets = Object.keys(plays).flatMap((model) => ['--model', `scripted/${model}`]);
  const { report } = await scene.report(
    'run',
    'tau/library',
    ...targets,
    '--target',
    'solution',
    '--user-model',
    'scripted/user',
  );

  const outcomes = report.cases.map(({ target, status, trials }) => [
    target,
    status === 'fail' ? trials[0].checks[0].detail : status,
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    'scripted/right': 'pass',
    'scripted/wrong-book': expect.stringContaining(
      'books/b1 is not as expected; books/b2 is not as expected',
    ),
    'scripted/said-beside-a-call': expect.stringContaining('the user was never told 1200'),
    'scripted/endless': expect.stringContaining('did not end within its turns'),
    'scripted/transfers': 'pass',
    solution: 'pass',
  });
});
