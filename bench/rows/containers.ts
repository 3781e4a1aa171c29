import { connectClient } from '@evalq/sandbox/docker/client';
import { BUSYBOX } from '../../test/support/docker.ts';
import { alternate, figure, secondsOf, TERMS } from '../measure.ts';

const [TRIALS, AT_ONCE, COMMANDS] = [100, 8, 10];

async function bareEngine(docker, image) {
  const began = performance.now();
  let left = TRIALS;
  const lane = async () => {
    while (left-- > 0) {
      const options = {
        Image: image,
        Cmd: ['sleep', '60'],
        NetworkDisabled: true,
        HostConfig: { NetworkMode: 'none' },
      };
      const container = await docker.createContainer(options);
      await container.start().finally(() => container.remove({ force: true }));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  return (performance.now() - began) / 1000;
}

export async function containers(scene) {
  return [await race(scene, 'Debian', 'evalq-base:local'), await race(scene, 'busybox', BUSYBOX)];
}

async function race(scene, name, image) {
  const step = (turn) => ({ calls: [{ name: 'run_command', args: { command: `echo ${turn} >> log.txt` } }] });
  await scene.scripted(({ turn }) => (turn < COMMANDS ? step(turn) : 'done'), { keepRequests: false });
  const checks = [
    { file_contains: { path: 'log.txt', text: `${COMMANDS - 1}` } },
    { command: { run: 'test -s in.txt' } },
  ];
  const task = {
    id: 'steps',
    mode: 'coder',
    image,
    prompt: 'Go.',
    files: { 'in.txt': 'in' },
    trials: TRIALS,
    checks,
  };
  scene.write('suites/coder.yaml', { cases: [task] });
  const { docker } = await connectClient(process.env);

  const [bare, ours] = await alternate(
    3,
    () => bareEngine(docker, image),
    () => secondsOf(() => scene.evalq('run', ...TERMS, '--concurrency', AT_ONCE)),
  );
  const measured = `evalq ${(TRIALS / ours).toFixed(1)}/s, bare engine ${(TRIALS / bare).toFixed(1)}/s`;
  return figure(`100 coder trials on ${name}: share of the bare rate`, measured, {
    value: bare / ours,
    least: 0.7,
  });
}
