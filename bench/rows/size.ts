import { until } from '../../test/support/until.ts';
import {
  figure,
  instantProvider,
  redisFigure,
  secondsOf,
  TERMS,
  watchMemory,
  writeChatSuite,
} from '../measure.ts';

const MB = 1 << 20;

async function timeAndWatch(scene, trials, ...args) {
  writeChatSuite(scene, trials);
  const command = scene.start(...args, ...TERMS, '--out', 'report.json');
  const memory = watchMemory(command);
  return { seconds: await secondsOf(() => command.done), memory };
}

function figuresOf(form, small, large, watched) {
  const times = `${small.seconds.toFixed(1)} s, then ${large.seconds.toFixed(1)} s`;
  const peaks = Object.entries(watched).map(([name, peak]) => [name, peak()]);
  const sizes = peaks.map(([name, peak]) => `${name} ${peak.toFixed(0)}`).join(', ');
  return [
    figure(`${form}: time of 100,000 trials over 10,000`, times, {
      value: large.seconds / small.seconds,
      most: 11,
    }),
    figure(`${form}: largest process, MB`, sizes, {
      value: Math.max(...peaks.map(([, peak]) => peak)),
      most: 500,
    }),
  ];
}

export async function size(scene) {
  await instantProvider(scene);
  const redis = await scene.startRedis();
  const [collector, worker] = [
    await scene.collector('--retention', '20s'),
    await scene.worker('--concurrency', 32),
  ];
  const watched = {
    worker: watchMemory(worker),
    collector: watchMemory(collector),
    Redis: watchMemory(redis.server),
  };
  const idle = { bytes: await redisFigure(redis, 'used_memory'), keys: await redis.client.dbsize() };

  const small = await timeAndWatch(scene, 10_000, 'submit');
  const large = await timeAndWatch(scene, 100_000, 'submit');

  await until(
    async () => (await redis.client.dbsize()) <= idle.keys + 2,
    'the keys to expire',
    180_000,
  ).catch(() => {});
  const bytes = await redisFigure(redis, 'used_memory');
  const measured = `${(idle.bytes / MB).toFixed(1)} MB idle, ${(bytes / MB).toFixed(1)} MB after`;
  return [
    ...figuresOf('Fleet', small, large, { submit: large.memory, ...watched }),
    figure('Fleet: MB more in Redis once keys expire', measured, {
      value: (bytes - idle.bytes) / MB,
      most: 5,
    }),
  ];
}

export async function sizeOfRun(scene) {
  await instantProvider(scene);
  const small = await timeAndWatch(scene, 10_000, 'run', '--concurrency', 32);
  const large = await timeAndWatch(scene, 100_000, 'run', '--concurrency', 32);
  return figuresOf('evalq run', small, large, { run: large.memory });
}
