import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { BASE, BUSYBOX, connect, docker, MIB, open, sh } from '../../testing/harness.ts';

const image = BUSYBOX;
const name = `evalq-test-${randomUUID()}`;
let engine;
let network;
let server;
let address;

beforeAll(async () => {
  network = await docker.createNetwork({ Name: name, Internal: true });
  server = await docker.createContainer({
    Image: BASE,
    Cmd: ['node', '-e', `http.createServer((_, reply) => reply.end('served')).listen(8000)`],
    HostConfig: { NetworkMode: name },
  });
  await server.start();
  address = (await server.inspect()).NetworkSettings.Networks[name].IPAddress;
  engine = await connect({ env: { EVALQ_DOCKER_NETWORK: name } });
});
afterAll(async () => {
  await engine?.close();
  await server?.remove({ force: true });
  await network?.remove();
});

const fetchFrom = async (box, url) => (await sh(box, `wget -q -O - ${url}`)).stdout;
const reachesServer = (box) =>
  expect.poll(() => fetchFrom(box, `http://${address}:8000`), { timeout: 30_000 }).toBe('served');

async function gatewayOf(box, answer) {
  const http = createServer(answer);
  return `http://127.0.0.1:${await box.listen((connection) => http.emit('connection', connection))}`;
}

it('reaches a server until its network is cut, and without a network never', async () => {
  const [online, offline] = await Promise.all([
    open(engine, { image, network: true }),
    open(engine, { image }),
  ]);
  await reachesServer(online);
  await online.cutNetwork();
  for (const box of [online, offline]) {
    expect(await sh(box, `wget -q -O - http://${address}:8000`)).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('unreachable'),
    });
    await box.cutNetwork();
  }
});

describe('the relay', () => {
  it('serves its own sandbox alone, also once the network is cut, and goes with it', async () => {
    const [box, neighbour] = await Promise.all([
      open(engine, { image, network: true, gateway: true }),
      open(engine, { image }),
    ]);
    const url = await gatewayOf(box, (_request, reply) => reply.end('relayed'));
    await reachesServer(box);
    await box.cutNetwork();
    await box.killProcesses();
    expect([await fetchFrom(box, url), await fetchFrom(neighbour, url)]).toEqual(['relayed', '']);
    await Promise.all([box.close(), neighbour.close()]);
    await engine.whenRemoved();
    expect(await engine.containers()).toEqual([]);
  });

  it('carries many connections at once, large bodies intact, and a stream as it comes', async () => {
    const box = await open(engine, { image: BASE, gateway: true });
    let streaming;
    const url = await gatewayOf(box, (request, reply) => {
      if (request.url === '/') return request.pipe(reply);
      streaming ??= reply;
      if (request.url === '/stream') return reply.write('first');
      streaming.end(' last');
      reply.end();
    });
    const body = randomBytes(MIB / 2);
    await box.write('body', body);
    await box.write(
      'client.mjs',
      `import { createHash } from 'node:crypto';
      import { readFileSync } from 'node:fs';
      const echo = async () => {
        const reply = await fetch('${url}', { method: 'POST', body: readFileSync('body') });
        return createHash('sha1').update(Buffer.from(await reply.arrayBuffer())).digest('hex');
      };
      console.log(...new Set(await Promise.all(Array.from({ length: 30 }, echo))));
      let seen;
      for await (const part of (await fetch('${url}/stream')).body) {
        process.stdout.write(part);
        seen ??= fetch('${url}/seen');
      }`,
    );
    expect(await sh(box, 'node client.mjs')).toMatchObject({
      stdout: `${createHash('sha1').update(body).digest('hex')}\nfirst last`,
      stderr: '',
    });
  });

  it("is the harness's fault when it is lost", async () => {
    const box = await open(engine, { image, gateway: true, trialId: 'lost' });
    await box.listen(() => {});
    const outcome = sh(box, 'sleep 600').catch((error) => error);
    const relay = (await engine.containers('relay')).find(({ Labels }) => Labels['evalq.trial'] === 'lost');
    await docker.getContainer(relay.Id).remove({ force: true });
    expect(await outcome).toMatchObject({ source: 'harness', message: expect.stringContaining('relay') });
  });
});
