// The engine goes away and comes back, as seen through a socket of the test's own in front of the real one.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { findEndpoint } from '@evalq/sandbox/docker/endpoint';
import { expect } from 'vitest';
import { BUSYBOX, chatSuite, containersOf, RUN_ID, test } from './support/index.ts';

async function listen(scene, serve) {
  const server = createServer({ allowHalfOpen: true }, serve).listen(scene.path('../docker.sock'));
  await once(server, 'listening');
  scene.env.DOCKER_HOST = `unix://${scene.path('../docker.sock')}`;
  return server;
}

async function inFrontOfEngine(scene) {
  const engine = { up: true, sockets: [] };
  const path = findEndpoint(process.env).options.socketPath;
  engine.server = await listen(scene, (near) => {
    if (!engine.up) return near.destroy();
    const far = connect({ path, allowHalfOpen: true });
    for (const socket of [near, far]) engine.sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  engine.cut = () => {
    engine.up = false;
    for (const socket of engine.sockets) socket.destroy();
  };
  return engine;
}

test('a run whose engine stays away ends with exit 5, blames no candidate, and resumes', async ({
  scene,
}) => {
  const engine = await inFrontOfEngine(scene);
  await scene.scripted(({ index, turn }) => {
    if (index === 2) engine.cut();
    return turn === 0 ? { calls: [{ name: 'run_command', args: { command: 'true' } }] } : 'ok';
  });
  scene.write('suites/s.yaml', chatSuite(3, { mode: 'coder', image: BUSYBOX }));

  const { code, stderr } = await scene.evalq('run', '--model', 'scripted/m', '--concurrency', 1);

  expect([code, stderr]).toEqual([5, expect.stringMatching(/was stopped: .*Docker/)]);
  engine.up = true;
  const [id] = RUN_ID.exec(stderr);
  const resumed = await scene.report('resume', id);
  expect([resumed.code, resumed.report.summary.passed, await containersOf(id)]).toEqual([0, 3, []]);
  engine.server.close();
});

test('an engine that stops half-way through a reply is named, and not waited for', async ({ scene }) => {
  const server = await listen(scene, (socket) =>
    socket.end('HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{'),
  );
  scene.write('suites/s.yaml', chatSuite(1, { mode: 'coder' }));

  const result = await scene.evalq('run', '--target', 'nothing');

  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Cannot reach Docker') });
  server.close();
});
