import { expect } from 'vitest';
import { chatSuite, MODEL, test, until } from '../support/index.ts';

const TERMS = [...MODEL, '--max-cost', 1, '--deadline', '1m', '--min-pass-rate', 0];

test('a schedule fires twice, and the second report compares itself with the first', async ({ scene }) => {
  await scene.scripted(({ index, prompt }) => (index >= 3 && prompt.endsWith('2') ? 'no' : 'ok'));
  scene.write('suites/s.yaml', chatSuite(3));
  await scene.fleet(1);

  const added = await scene.evalq(
    'schedule',
    'add',
    'often',
    'suites',
    '--cron',
    '*/2 * * * * *',
    '--tz',
    'Asia/Tokyo',
    ...TERMS,
  );
  expect(added.code).toBe(0);
  // It was frozen when it was added.
  scene.write('suites/s.yaml', 'not: a suite');
  const history = async () => JSON.parse((await scene.evalq('history', 'often', '--json')).stdout);
  const [first, second] = await until(async () => {
    const runs = await history();
    return runs.length >= 2 && runs;
  });
  expect((await scene.evalq('schedule', 'list')).stdout).toMatch(
    /often +\*\/2 \* \* \* \* \* +Asia\/Tokyo .*\$1\.00/,
  );
  expect((await scene.evalq('schedule', 'remove', 'often')).code).toBe(0);

  expect(scene.json(`collected/runs/${first.run_id}/report.json`).comparison).toBeUndefined();
  const { code, report } = await scene.report('wait', second.run_id);
  expect([code, report.comparison.regressions]).toMatchObject([3, [{ key: 'chat/c2' }]]);
  expect(scene.json(`collected/runs/${second.run_id}/report.json`)).toEqual(report);
  const listed = await scene.evalq('history', '--html', 'history.html');
  expect(listed.stdout).toMatch(new RegExp(`${first.run_id}.*scripted/m.*100%`));
  expect(scene.read('history.html')).toContain('"pass_hat_k"');
  expect((await scene.evalq('schedule', 'list')).stdout).toBe('No schedules.\n');
});

test('runs of a schedule never overlap, and an incomplete one is no baseline', async ({ scene }) => {
  let reply = 'ok';
  const provider = await scene.scripted(() => reply);
  scene.write('suites/fixture/a.txt', 'a');
  scene.write('suites/s.yaml', chatSuite(2, { fixture: 'fixture' }));
  await scene.fleet(1, '--sandbox', 'process');
  const add = (cron) =>
    scene.evalq('schedule', 'add', 'yearly', '--cron', cron, '--sandbox', 'process', ...TERMS);
  expect(await add('0 25 * * *')).toMatchObject({ code: 2, stderr: expect.stringContaining('--cron') });
  await add('0 0 29 2 *');
  const trigger = async () => (await scene.evalq('schedule', 'trigger', 'yearly')).stdout.trim();
  await scene.evalq('wait', await trigger());

  reply = { fault: 'hang' };
  const cut = await trigger();
  await until(() => provider.requests.length === 4);
  expect(await scene.evalq('schedule', 'trigger', 'yearly')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cut),
  });
  await scene.evalq('cancel', cut);
  await scene.evalq('wait', cut);

  reply = 'no';
  const { code, report } = await scene.report('wait', await trigger());
  expect([code, report.comparison.regressions.length]).toEqual([3, 2]);
  const [blob] = await scene.redis.client.keys('evalq:blob:*[^s]');
  expect(await scene.redis.client.ttl(blob)).toBe(-1);
  await scene.evalq('schedule', 'remove', 'yearly');
  expect(await scene.redis.client.ttl(blob)).toBeGreaterThan(0);
});
