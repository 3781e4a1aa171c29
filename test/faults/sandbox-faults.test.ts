import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { BUSYBOX, chatSuite, MODEL, test, trialsOf } from '../support/index.ts';

test('a run that is paused for longer than its timeout tries its trials again', async ({ scene }) => {
  const pause = async () => {
    run.signal('SIGSTOP');
    await sleep(6000);
    run.signal('SIGCONT');
  };
  const provider = await scene.scripted(({ index }) => {
    if (index === 0) pause();
    return 'ok';
  });
  scene.write('suites/s.yaml', chatSuite(1, { timeout: '5s' }));

  const run = scene.start('run', ...MODEL, '--json');
  const { code, stdout } = await run.done;

  expect([code, trialsOf(JSON.parse(stdout))]).toMatchObject([0, [{ status: 'pass' }]]);
  expect(provider.requests).toHaveLength(2);
});

test("a case's image that cannot be had is that case's setup error, and the others run", async ({
  scene,
}) => {
  scene.write('suites/broken/Dockerfile', `FROM ${BUSYBOX}\nRUN echo "no comp"iler; exit 3`);
  const images = { good: BUSYBOX, unbuilt: { build: 'broken' }, unknown: 'evalq-Absent:1' };
  scene.write('suites/s.yaml', {
    name: 's',
    defaults: { mode: 'coder', checks: [{ command: { run: 'true' } }] },
    cases: Object.entries(images).map(([id, image]) => ({ id, image, prompt: 'Rest.' })),
  });

  const { report } = await scene.report('run', '--target', 'nothing');

  expect(Object.fromEntries(report.cases.map(({ id, trials }) => [id, trials[0]]))).toMatchObject({
    good: { status: 'pass' },
    unbuilt: { error_source: 'setup', error: expect.stringContaining('no compiler') },
    unknown: { error_source: 'setup', error: expect.stringContaining('evalq-Absent:1') },
  });
});
