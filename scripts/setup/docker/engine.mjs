import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setting } from '../env-files.mjs';
import { canInstall } from '../install/apt.mjs';
import { SetupError } from '../messages.mjs';
import { tryRun } from '../programs.mjs';
import { engineAnswers } from './engine-answers.mjs';
import { privateEngine, startPrivateEngine } from './private-engine.mjs';

const DEFAULT_HOST = 'unix:///var/run/docker.sock';

/** Points `env` at an engine that is already running, if there is one. Starts and installs nothing. */
export async function findEngine(env) {
  const own = privateEngine(env).host;
  const named = namedHost(env);
  for (const host of named ? [named] : [contextHost(env) ?? DEFAULT_HOST, own]) {
    if (!(await engineAnswers(host))) continue;
    // A remote context also holds certificates, which an address alone would lose.
    if (host.startsWith('unix://')) {
      env.DOCKER_HOST = host;
      delete env.DOCKER_CONTEXT;
    }
    return { isPrivate: host === own };
  }
  return undefined;
}

export async function ensureEngine(env) {
  const found = await findEngine(env);
  if (found) return found;
  const engine = privateEngine(env);
  const named = namedHost(env);
  if (named && named !== engine.host)
    throw new SetupError(
      `No Docker engine answers at ${named}. Start it, or unset DOCKER_HOST and DOCKER_CONTEXT.`,
    );
  if (!canInstall())
    throw new SetupError(
      [
        'No Docker engine answers. Start yours, or install one:',
        '  Debian, Ubuntu  sudo apt-get install docker.io && sudo usermod -aG docker "$USER", then log in again',
        '  Other Linux     Docker Engine, with your user in the docker group',
        '  macOS           Docker Desktop, or: brew install colima docker && colima start',
        '  Windows         Docker Desktop, with this checkout inside WSL 2',
      ].join('\n'),
    );
  await startPrivateEngine(engine);
  env.DOCKER_HOST = engine.host;
  return { isPrivate: true };
}

/** An engine that the user named, in the places where evalq looks, is never swapped for another. */
function namedHost(env) {
  const host = setting('DOCKER_HOST', env);
  if (host) env.DOCKER_HOST = host;
  return host || (env.DOCKER_CONTEXT && (contextHost(env) ?? `the context ${env.DOCKER_CONTEXT}`));
}

function contextHost(env) {
  if (!existsSync(join(env.DOCKER_CONFIG || join(homedir(), '.docker'), 'contexts'))) return undefined;
  return tryRun(['docker', 'context', 'inspect', '--format', '{{.Endpoints.docker.Host}}'], { env });
}
