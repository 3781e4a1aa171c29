import { expect } from 'vitest';
import { chatSuite, MODEL, RUN_ID, test, until } from '../support/index.ts';
import { startWebhook, WEBHOOK_TOKEN } from '../support/webhook.ts';

test('nights at 95%, 47% and 47% fail on the second and the third, with one notice each, though the collector is killed as they end', async ({
  scene,
}) => {
  let passing = 18;
  let killed;
  await scene.scripted(async ({ index, prompt }) => {
    // The second night's last trial.
    if (index === 37) killed = await kill();
    return Number(/\d+$/.exec(prompt)) <= passing ? 'ok' : 'no';
  });
  const webhook = await startWebhook();
  scene.write('suites/s.yaml', chatSuite(19));
  scene.configure({ notify: [{ url_env: 'SLACK_URL', format: 'slack', when: 'gate_failed' }] });
  const { client } = await scene.startRedis();
  const startCollector = () => scene.collector({ env: { SLACK_URL: webhook.url } });
  const collectors = [(await Promise.all([startCollector(), scene.worker()]))[0]];
  const kill = async () => {
    await collectors.at(-1).end('SIGKILL');
    // Saves the wait for its lease to expire.
    return client.del('evalq:collector').then(() => true);
  };
  const trigger = async () => (await scene.evalq('schedule', 'trigger', 'nightly')).stdout.trim();
  const outcomeOf = async (id) => {
    const { code, report } = await scene.report('wait', id);
    return [code, Math.round(report.summary.pass_rate * 100), report.comparison?.baseline_run_id];
  };
  const baseline = async () => (await scene.evalq('schedule', 'list')).stdout;

  // The collector has not read this second entry, nor may a job make it read that variable.
  scene.write('other.yaml', { ...scene.config, notify: [...scene.config.notify, { url_env: 'HOME' }] });
  const terms = ['--cron', '0 0 29 2 *', '--max-cost', 1, '--deadline', '5m', '--min-pass-rate', 0];
  const { stderr } = await scene.evalq(
    'schedule',
    'add',
    'nightly',
    ...MODEL,
    ...terms,
    '--config',
    'other.yaml',
  );
  expect(stderr).toMatch(/strict gate will raise false alarms.*no notice will be sent to HOME/s);
  expect(stderr).not.toContain('SLACK_URL');
  const first = await trigger();
  expect(await outcomeOf(first)).toEqual([0, 95, undefined]);

  // Killed as its last trial ends, before the report.
  passing = 9;
  const second = await trigger();
  await until(() => killed);
  collectors.push(await startCollector());
  expect(await outcomeOf(second)).toEqual([3, 47, first]);
  await collectors.at(-1).says(/Sent a notice to SLACK_URL/);

  // Killed after the report, while it owes the notice.
  webhook.answer = () => 503;
  const third = await trigger();
  await collectors.at(-1).says(/the notice to SLACK_URL will be tried again: it answered HTTP 503/);
  await kill();
  expect(JSON.stringify(await client.zrange('evalq:outbox', 0, -1))).toContain(third);
  expect(await scene.redis.contents()).not.toContain(WEBHOOK_TOKEN);
  webhook.answer = () => 200;
  collectors.push(await startCollector());
  expect(await outcomeOf(third)).toEqual([3, 47, first]);
  await collectors.at(-1).says(/Sent a notice to SLACK_URL/);

  expect(await baseline()).toContain(`${first} (passed)`);
  expect((await scene.evalq('schedule', 'accept', 'nightly')).stdout).toContain(third);
  expect(await baseline()).toContain(`${third} (accepted)`);
  expect(await outcomeOf(await trigger())).toEqual([0, 47, third]);

  expect((await collectors.at(-1).end('SIGTERM')).code).toBe(0);
  expect(await client.exists('evalq:outbox')).toBe(0);
  const texts = webhook.delivered.map(({ body }) => body.text);
  expect(texts.map((text) => RUN_ID.exec(text)[0])).toEqual([second, third]);
  for (const part of [
    'Gate failed: regression',
    `evalq view ${third}`,
    `9 regressions against run ${first}`,
    'chat/c10',
    'of the $1.00 cap',
  ])
    expect(texts[1]).toContain(part);
  expect(JSON.stringify([scene.files(), collectors.map(({ stderr }) => stderr)])).not.toContain(
    WEBHOOK_TOKEN,
  );
});

test('run and resume send their own notices, and a webhook that hangs or is not set changes no result', async ({
  scene,
}) => {
  let reply = { fault: 'hang' };
  const provider = await scene.scripted(() => reply);
  const [good, hanging] = [await startWebhook(), await startWebhook(() => 'hang')];
  scene.write('suites/s.yaml', chatSuite(1));
  scene.write('.env', `GOOD=${good.url}\nHANGING=${hanging.url}\n`);
  scene.configure({
    notify: ['GOOD', 'HANGING', 'UNSET'].map((url_env) => ({ url_env, format: 'json', when: 'always' })),
  });

  const killed = scene.start('run', ...MODEL);
  const [id] = await killed.says(RUN_ID);
  await until(
    () => provider.requests.length === 1 && scene.files('.evalq')[`.evalq/runs/${id}/manifest.json`],
  );
  await killed.end('SIGKILL');
  reply = 'ok';
  const { code, stdout, stderr } = await scene.evalq('resume', id);

  expect(code).toBe(0);
  expect(stderr).toContain('no notice will be sent: UNSET is not set');
  expect(stderr).toContain('the notice to HANGING was not sent: it did not answer in time');
  // One, though `resume` first ended what the killed process had left.
  expect(good.requests).toMatchObject([{ body: { run_id: id, passed: true, summary: { passed: 1 } } }]);
  expect(scene.read(`.evalq/runs/${id}/notices.jsonl`)).toMatch(
    /GOOD.*"sent":true.*\n.*HANGING.*"sent":false/,
  );
  expect(JSON.stringify([stdout, stderr, scene.files('.evalq')])).not.toContain(WEBHOOK_TOKEN);

  await scene.evalq('validate', '--prove');
  expect(good.requests).toHaveLength(1);
});
