import { connectClient } from '@evalq/sandbox/docker/client';
import { BUSYBOX } from '../../test/support/docker.ts';
import { AT_ONCE, coderProvider, DEBIAN, writeCoderSuite } from '../coder-trials.ts';
import { alternate, figure, secondsOf, TERMS } from '../measure.ts';

const TRIALS = 100;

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
  await coderProvider(scene);
  return [await race(scene, 'Debian', DEBIAN), await race(scene, 'busybox', BUSYBOX)];
}

async function race(scene, name, image) {
  writeCoderSuite(scene, image, TRIALS);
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
