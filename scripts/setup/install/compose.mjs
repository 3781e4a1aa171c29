import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ensure } from '../lock.mjs';
import { SetupError } from '../messages.mjs';
import { cacheDirectory } from '../paths.mjs';
import { findProgram, tryRun } from '../programs.mjs';
import { canInstall, distribution, install } from './apt.mjs';
import { installFromCondaForge } from './conda.mjs';

const PLUGINS = ['docker-compose', 'docker-buildx'];
// conda-forge's buildx does not know its own version, and later Composes refuse to build with such a one.
const CONDA_PACKAGES = ['docker-compose=2.39', 'docker-buildx'];

const works = (env) =>
  ['compose', 'buildx'].every((plugin) => tryRun(['docker', plugin, 'version'], { env }));

/** Makes `docker compose` and `docker buildx` work under `env`, leaving the user's ~/.docker as it is. */
export async function ensureCompose(env) {
  const config = join(cacheDirectory(env), 'docker');
  const isCached = () => PLUGINS.every((plugin) => existsSync(join(config, 'cli-plugins', plugin)));
  if (!isCached()) {
    if (works(env)) return;
    if (!findProgram('micromamba')) return fromApt(env);
    await ensure(config, isCached, () => fromCondaForge(join(cacheDirectory(env), 'compose'), config));
  }
  env.DOCKER_CONFIG = config;
}

function fromCondaForge(prefix, config) {
  rmSync(config, { recursive: true, force: true });
  installFromCondaForge(prefix, CONDA_PACKAGES);
  mkdirSync(join(config, 'cli-plugins'), { recursive: true });
  for (const plugin of PLUGINS) symlinkSync(join(prefix, 'bin', plugin), join(config, 'cli-plugins', plugin));
}

async function fromApt(env) {
  // Debian 12 has only Compose 1, which cannot read compose.yaml, and no buildx.
  if (canInstall() && distribution().codename !== 'bookworm') {
    await install([distribution().id === 'ubuntu' ? 'docker-compose-v2' : 'docker-compose', 'docker-buildx']);
    if (works(env)) return;
  }
  throw new SetupError(
    [
      'Docker lacks its Compose (2.24 or later) or buildx plugin. Install them:',
      '  Debian 13                sudo apt-get install docker-compose docker-buildx',
      '  Ubuntu                   sudo apt-get install docker-compose-v2 docker-buildx',
      "  Docker's own packages    docker-compose-plugin and docker-buildx-plugin",
      '  Anywhere                 put micromamba on PATH, and the set-up takes them from conda-forge',
    ].join('\n'),
  );
}
