import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { canInstall } from '../install/apt.mjs';
import { findProgram } from '../programs.mjs';
import { ensureEngine } from './engine.mjs';
import { engineAnswers } from './engine-answers.mjs';
import { daemonPid, waitUntil } from './engine-cleanup.mjs';
import { ensureImages } from './images.mjs';
import { privateEngine, stopPrivateEngine } from './private-engine.mjs';

let env;
let engine;

beforeEach(() => {
  // Short, for the sake of the engine's socket paths.
  env = { PATH: process.env.PATH, EVALQ_ENGINE_DIR: mkdtempSync('/tmp/evalq-engine-') };
  engine = privateEngine(env);
});

afterEach(async () => {
  await stopPrivateEngine(engine);
  rmSync(engine.directory, { recursive: true });
});

test('an engine that the user named is never swapped for another', async () => {
  const host = `unix://${engine.directory}/mine.sock`;
  await expect(ensureEngine({ ...env, DOCKER_HOST: host })).rejects.toThrow(
    `No Docker engine answers at ${host}`,
  );
  expect(daemonPid(engine)).toBeUndefined();
});

test('a second engine gets a namespace of its own, and a path too long for its sockets is refused', () => {
  expect(engine.namespace).not.toBe(privateEngine({}).namespace);
  expect(() => privateEngine({ EVALQ_ENGINE_DIR: `/${'x'.repeat(48)}` })).toThrow('at most 48');
});

// Anywhere else the set-up never starts an engine.
test.runIf(canInstall() && findProgram('dockerd'))(
  'a killed engine comes back with its images, and stops clean',
  async () => {
    env.DOCKER_HOST = engine.host;
    const docker = (...args) => execFileSync('docker', args, { env, encoding: 'utf8' }).trim();
    const namespaceFile = `/run/netns/${engine.namespace}`;
    await ensureImages(['busybox'], await ensureEngine(env), env);
    const container = docker('run', '--detach', 'evalq-busybox:local', 'sleep', '600');
    const sleeper = docker('inspect', '--format', '{{.State.Pid}}', container);

    // The worst of both a crash and a restart: a live container, mounts, a pid that is now someone else's, a bare namespace file.
    process.kill(daemonPid(engine), 'SIGKILL');
    await waitUntil(() => daemonPid(engine) === undefined, 10);
    writeFileSync(`${engine.directory}/pid`, `${process.pid}`);
    execFileSync('umount', [namespaceFile]);

    expect(await ensureEngine(env)).toEqual({ isPrivate: true });
    expect(docker('run', '--rm', 'evalq-busybox:local', 'echo', 'back')).toBe('back');
    expect(await waitUntil(() => !existsSync(`/proc/${sleeper}/cwd`), 10)).toBe(true);

    await stopPrivateEngine(engine);
    expect(await engineAnswers(engine.host)).toBe(false);
    expect(readFileSync('/proc/self/mounts', 'utf8')).not.toContain(engine.directory);
    expect(existsSync(namespaceFile)).toBe(false);
  },
);
