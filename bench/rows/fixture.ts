import { randomBytes } from 'node:crypto';
import { BUSYBOX } from '../../test/support/docker.ts';
import { figure, instantProvider, redisFigure, secondsOf, TERMS } from '../measure.ts';

const [BYTES, WORKERS] = [50_000_000, 2];

export async function fixture(scene) {
  await instantProvider(scene);
  scene.write('suites/large/data.bin', randomBytes(BYTES));
  const checks = [{ command: { run: 'wc -c data.bin', contains: `${BYTES}` } }];
  scene.write('suites/large.yaml', {
    cases: [{ id: 'large', image: BUSYBOX, prompt: 'Go.', fixture: 'large', trials: 100, checks }],
  });
  await scene.fleet(WORKERS, '--concurrency', 2);

  const seconds = await secondsOf(() => scene.evalq('submit', ...TERMS));

  const copies = async (name) => Math.round((await redisFigure(scene.redis, name)) / BYTES);
  const [stored, fetched] = [await copies('total_net_input_bytes'), await copies('total_net_output_bytes')];
  return [
    figure('50 MB fixture: copies sent to Redis', `100 trials in ${seconds.toFixed(0)} s`, {
      value: stored,
      most: 1,
    }),
    figure('50 MB fixture: copies fetched', `${WORKERS} workers and the collector`, {
      value: fetched,
      most: WORKERS + 1,
    }),
  ];
}
