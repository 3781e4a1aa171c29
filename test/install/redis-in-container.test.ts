// `evalq run` on a machine that has Docker and no Redis.
import { expect } from 'vitest';
import { BUSYBOX, chatSuite, MODEL, REDIS_IMAGE, test } from '../support/index.ts';

const withoutRedis = (scene, image) => ({ env: { PATH: scene.root, EVALQ_REDIS_IMAGE: image } });

test('a run gets its Redis from a container', async ({ scene }) => {
  await scene.scripted(() => 'ok');
  scene.write('suites/s.yaml', chatSuite(3));

  const { code, report } = await scene.report('run', ...MODEL, withoutRedis(scene, REDIS_IMAGE));

  expect([code, report.summary.passed]).toEqual([0, 3]);
});

test('an image with no Redis is refused unspent, with advice that `run` accepts', async ({ scene }) => {
  const provider = await scene.scripted(() => 'ok');
  scene.write('suites/s.yaml', chatSuite(3));

  const { code, stderr } = await scene.evalq('run', ...MODEL, withoutRedis(scene, BUSYBOX));

  expect([code, provider.requests.length]).toEqual([2, 0]);
  expect(stderr).toMatch(/No redis-server.*on the PATH.*redis-server: not found.*EVALQ_REDIS_IMAGE/s);
  expect(stderr).not.toContain('--redis');
});
