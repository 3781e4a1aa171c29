import { spawn } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { installMissing } from '../install/apt.mjs';
import { ensure, shortHash, withLock } from '../lock.mjs';
import { SetupError, say } from '../messages.mjs';
import { lastLines, run, tryRun } from '../programs.mjs';
import { engineAnswers } from './engine-answers.mjs';
import { cleanUpEngine, daemonPid, signal, waitUntil } from './engine-cleanup.mjs';

const DEFAULT_DIRECTORY = '/var/lib/evalq-engine';

/** An engine in a network namespace of its own, where it can neither reach nor disturb the host's network. */
export function privateEngine(env) {
  const directory = resolve(env.EVALQ_ENGINE_DIR || DEFAULT_DIRECTORY);
  // The engine's sockets lie up to 56 characters below it, and a socket's path holds 104.
  if (!/^\/[\w./-]{1,47}$/.test(directory))
    throw new SetupError('EVALQ_ENGINE_DIR must be a path of at most 48 letters, digits and . _ - /');
  const namespace =
    env.EVALQ_ENGINE_NAMESPACE ||
    (directory === DEFAULT_DIRECTORY ? 'evalq' : `evalq-${shortHash(directory)}`);
  if (!/^\w[\w-]*$/.test(namespace))
    throw new SetupError('EVALQ_ENGINE_NAMESPACE must be a name of letters, digits, _ and -');
  return { directory, namespace, host: `unix://${directory}/docker.sock` };
}

export function startPrivateEngine(engine) {
  const answers = () => engineAnswers(engine.host);
  return ensure(engine.directory, answers, async () => {
    if (daemonPid(engine) === undefined) await launch(engine);
    let gone = 0;
    // For a moment after its launch the daemon still goes by the name of nsenter.
    await waitUntil(async () => (await answers()) || (daemonPid(engine) === undefined && ++gone > 10), 90);
    if (await answers()) return;
    const log = join(engine.directory, 'log');
    throw new SetupError(
      `The private Docker engine does not answer. The end of ${log}:\n${lastLines(readFileSync(log, 'utf8'))}\n` +
        'Run `npm run engine:stop` and try again, or set DOCKER_HOST to another engine.',
    );
  });
}

export function stopPrivateEngine(engine) {
  if (!existsSync(join(engine.directory, 'data')))
    return say(`there is no private engine in ${engine.directory}`);
  if (process.getuid() !== 0)
    throw new SetupError('Only root can stop the private engine. Try again with sudo.');
  return withLock(engine.directory, async () => {
    const pid = daemonPid(engine);
    if (pid !== undefined) signal(pid, 'SIGTERM');
    await waitUntil(() => daemonPid(engine) === undefined, 30);
    await cleanUpEngine(engine);
    removeNamespace(engine);
    say(`the private engine is stopped; its images stay in ${engine.directory}, which you may delete`);
  });
}

async function launch(engine) {
  const { directory, host } = engine;
  say(`no Docker engine answers; starting a private one in ${directory} (\`npm run engine:stop\` stops it)`);
  await installMissing({
    dockerd: 'docker.io',
    ip: 'iproute2',
    iptables: 'iptables',
    nsenter: 'util-linux',
    umount: 'mount',
  });
  mkdirSync(directory, { recursive: true });
  await cleanUpEngine(engine);
  makeNamespace(engine);

  // Its own settings file: the machine's could name another socket or data directory.
  writeFileSync(join(directory, 'daemon.json'), '{}\n');
  const paths = {
    '--config-file': 'daemon.json',
    '--data-root': 'data',
    '--exec-root': 'exec',
    '--pidfile': 'pid',
  };
  const flags = Object.entries(paths).flatMap(([flag, name]) => [flag, join(directory, name)]);
  const log = openSync(join(directory, 'log'), 'w');
  // It outlives this shell, so it is given none of the shell's keys.
  const options = { cwd: '/', env: { PATH: process.env.PATH }, detached: true, stdio: ['ignore', log, log] };
  spawn('nsenter', [`--net=${namespaceFile(engine)}`, 'dockerd', ...flags, '-H', host], options).unref();
  closeSync(log);
}

const namespaceFile = ({ namespace }) => `/run/netns/${namespace}`;

function makeNamespace(engine) {
  removeNamespace(engine);
  run(['ip', 'netns', 'add', engine.namespace]);
  run(['nsenter', `--net=${namespaceFile(engine)}`, 'ip', 'link', 'set', 'lo', 'up']);
}

/** Where /run is on disk, a restart leaves the namespace's file behind with nothing mounted on it. */
function removeNamespace(engine) {
  tryRun(['ip', 'netns', 'delete', engine.namespace]);
  rmSync(namespaceFile(engine), { force: true });
}
