// The engine goes away and comes back, as seen through a socket of the test's own in front of the real one.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { findEndpoint } from '@evalq/sandbox/docker/endpoint';
import { expect, onTestFinished } from 'vitest';
import { BUSYBOX, chatSuite, containersOf, MODEL, RUN_ID, runCommand, test } from '../support/index.ts';
import { SocketProxy } from '../support/socket-proxy.ts';

/** Points the scene at a socket of its own, and gives that socket's address. */
function ownSocket(scene) {
  const path = scene.path('../docker.sock');
  scene.env.DOCKER_HOST = `unix://${path}`;
  return { path };
}

test('a run whose engine stays away ends with exit 5, blames no candidate, and resumes', async ({
  scene,
}) => {
  const engine = await SocketProxy.start(
    { path: findEndpoint(process.env).options.socketPath },
    ownSocket(scene),
  );
  onTestFinished(() => engine.close());
  await scene.scripted(({ index, turn }) => {
    if (index === 2) engine.cut();
    return turn === 0 ? runCommand('true') : 'ok';
  });
  scene.write('suites/s.yaml', chatSuite(3, { mode: 'coder', image: BUSYBOX }));

  const { code, stderr } = await scene.evalq('run', ...MODEL, '--concurrency', 1);

  expect([code, stderr]).toEqual([5, expect.stringMatching(/was stopped: .*Docker/)]);
  engine.restore();
  const [id] = RUN_ID.exec(stderr);
  const resumed = await scene.report('resume', id);
  expect([resumed.code, resumed.report.summary.passed, await containersOf(id)]).toEqual([0, 3, []]);
});

test('an engine that stops half-way through a reply is named, and not waited for', async ({ scene }) => {
  const server = createServer({ allowHalfOpen: true }, (socket) =>
    socket.end('HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{'),
  );
  await once(server.listen(ownSocket(scene)), 'listening');
  onTestFinished(() => void server.close());
  scene.write('suites/s.yaml', chatSuite(1, { mode: 'coder' }));

  const result = await scene.evalq('run', '--target', 'nothing');

  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Cannot reach Docker') });
});
