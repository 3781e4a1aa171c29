import { canInstall, installMissing } from '../install/apt.mjs';
import { ensure } from '../lock.mjs';
import { SetupError, say } from '../messages.mjs';
import { run, tryRun } from '../programs.mjs';
import { baseFromHost, busyboxFromHost, redisFromHost } from './host-images.mjs';

const IMAGES = {
  base: {
    publicImage: 'node:22-bookworm-slim',
    steps:
      'RUN apt-get update && apt-get install -y --no-install-recommends git python3 ca-certificates && rm -rf /var/lib/apt/lists/*',
    fromHost: baseFromHost,
  },
  busybox: { publicImage: 'busybox:stable', fromHost: busyboxFromHost },
  redis: { publicImage: 'redis:7-bookworm', fromHost: redisFromHost },
};

const nameOf = (kind) => `evalq-${kind}:local`;
const exist = (kinds, env) =>
  tryRun(['docker', 'image', 'inspect', '--format', '{{.Id}}', ...kinds.map(nameOf)], { env }) !== undefined;

export async function ensureImages(kinds, engine, env) {
  if (exist(kinds, env)) return;
  await installMissing({ docker: 'docker-cli' });
  const hasRegistry = !engine.isPrivate && env.EVALQ_REGISTRY !== 'none';
  for (const kind of kinds)
    await ensure(
      `${nameOf(kind)} on ${env.DOCKER_HOST ?? 'the current context'}`,
      () => exist([kind], env),
      () => (hasRegistry ? fromRegistry(kind, env) : fromHost(kind, env)),
    );
}

async function fromRegistry(kind, env) {
  const { publicImage, steps = '' } = IMAGES[kind];
  const source = env.EVALQ_REGISTRY ? `${env.EVALQ_REGISTRY}/${publicImage}` : publicImage;
  say(`making the image ${nameOf(kind)} from ${source}`);
  try {
    run(['docker', 'build', '--tag', nameOf(kind), '-'], { env, input: `FROM ${source}\n${steps}\n` });
  } catch (error) {
    if (!canInstall()) throw error;
    say(error.message);
    await fromHost(kind, env);
  }
}

function fromHost(kind, env) {
  if (!canInstall())
    throw new SetupError(
      `With no registry, only root on Debian or Ubuntu can make the image ${nameOf(kind)}.`,
    );
  say(`making the image ${nameOf(kind)} from this machine's packages, as the engine has no registry`);
  return IMAGES[kind].fromHost(nameOf(kind), env);
}
