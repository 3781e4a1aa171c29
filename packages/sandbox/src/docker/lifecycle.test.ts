import { buffer } from 'node:stream/consumers';
import { Stalled } from '@evalq/core/stalls';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readFromTar } from '../files/tar.ts';
import { BUSYBOX, connectForTest, docker, never, open, sh, specOf } from '../testing/harness.ts';
import { proxyEngine } from '../testing/proxy-engine.ts';

const image = BUSYBOX;
const PATIENCE = { timeout: 30_000 };

/** Starts a long command, and gives its container once the command runs. */
async function whileRunning(engine, box) {
  const outcome = sh(box, 'exec sleep 600').catch((error) => error);
  const container = docker.getContainer((await engine.containers('sandbox'))[0].Id);
  await expect.poll(async () => JSON.stringify(await container.top()), PATIENCE).toContain('"sleep 600"');
  return { container, outcome };
}

async function keep(box) {
  const { kept } = await box.close();
  const container = docker.getContainer(kept.name);
  onTestFinished(() => container.remove({ force: true }));
  return { ...kept, container };
}

it('gives each sandbox a labelled container of its own, and removes it after close', async () => {
  const engine = await connectForTest({ owner: 'worker-7' });
  const deadline = Date.now() + 600_000;
  const first = await open(engine, { image, runId: 'r', trialId: 't1', deadline });
  const second = await open(engine, { image, runId: 'r', trialId: 't2' });
  await sh(first, 'touch mine /tmp/mine "$HOME/mine"');
  expect((await sh(second, 'find . /tmp "$HOME" -name mine')).stdout).toBe('');
  await second.close();
  await engine.whenRemoved();
  expect((await engine.containers()).map(({ Labels }) => Labels)).toEqual([
    {
      'evalq.deployment': engine.deployment,
      'evalq.owner': 'worker-7',
      'evalq.role': 'sandbox',
      'evalq.run': 'r',
      'evalq.trial': 't1',
      'evalq.deadline': String(deadline),
    },
  ]);
});

it('leaves nothing once closed: idle, busy, starting or abandoned', async () => {
  const engine = await connectForTest();
  const [idle, busy] = [await open(engine, { image }), await open(engine, { image })];
  await sh(idle, 'sleep 600 &');
  const running = sh(busy, 'sleep 600').catch((error) => error.source);
  const abandoned = new AbortController();
  const opening = Promise.allSettled([
    engine.open(specOf({ image, keep: true }), abandoned.signal),
    engine.open(specOf({ image }), never()),
  ]);
  await new Promise(setImmediate);
  abandoned.abort();
  await engine.close();
  await opening;
  expect([await running, await engine.containers(), engine.logs]).toEqual(['harness', [], []]);
  await expect(open(engine, { image })).rejects.toMatchObject({ source: 'harness' });
});

it('keeps a stopped container, by name, with the workspace as the trial left it', async () => {
  const engine = await connectForTest();
  const box = await open(engine, { image, keep: true });
  await sh(box, 'mkdir src; echo left >src/note; head -c 3000000 /dev/urandom >big; sleep 600 &');
  const { name, host, container } = await keep(box);
  await engine.close();
  expect([name, host]).toEqual([expect.stringMatching(/^evalq-kept-\w+$/), (await docker.info()).Name]);
  expect((await container.inspect()).State.Status).toBe('exited');
  const workspace = await buffer(await container.getArchive({ path: '/workspace' }));
  expect(await readFromTar(workspace, 'workspace/src/note')).toBe('left\n');
  expect(workspace.length).toBeGreaterThan(3_000_000);
});

it('keeps the container of a trial that was stopped mid-command', async () => {
  const engine = await connectForTest();
  const trial = new AbortController();
  const box = await open(engine, { image, keep: true }, trial.signal);
  await box.write('note', 'so far');
  const { outcome } = await whileRunning(engine, box);
  trial.abort('cancelled');
  expect(await outcome).toBe('cancelled');
  const { container } = await keep(box);
  expect(
    await readFromTar(await buffer(await container.getArchive({ path: '/workspace/note' })), 'note'),
  ).toBe('so far');
});

it("reaps its own deployment's orphans, and nothing else", async () => {
  const me = await connectForTest();
  const { deployment } = me;
  const [alive, dead, stranger] = await Promise.all([
    connectForTest({ deployment, owner: 'alive' }),
    connectForTest({ deployment, owner: 'dead' }),
    connectForTest({ owner: 'dead' }),
  ]);
  const [kept] = await Promise.all([
    open(dead, { image, trialId: 'kept', keep: true, deadline: 1 }),
    open(dead, { image, trialId: 'orphan' }),
    open(dead, { image, trialId: 'orphan that was to be kept', keep: true }),
    open(alive, { image, trialId: 'overdue', deadline: 1 }),
    open(alive, { image, trialId: 'running' }),
    open(me, { image, trialId: 'mine' }),
    open(stranger, { image, trialId: 'foreign', deadline: 1 }),
  ]);
  await keep(kept);
  await Promise.all([me, alive, dead, stranger].map((engine) => engine.whenRemoved()));

  expect(await me.reap((owner) => owner === 'alive')).toBe(3);
  const trials = async (engine) => (await engine.containers()).map(({ Labels }) => Labels['evalq.trial']);
  expect((await trials(me)).sort()).toEqual(['kept', 'mine', 'running']);
  expect(await trials(stranger)).toEqual(['foreign']);
});

describe("a loss from outside is the harness's fault", () => {
  it.each([
    ['removed', (container) => container.remove({ force: true })],
    ['stopped', (container) => container.stop({ t: 0 })],
  ])('where the container is %s mid-command', async (_how, end) => {
    const engine = await connectForTest();
    const box = await open(engine, { image });
    const { container, outcome } = await whileRunning(engine, box);
    await end(container);
    expect(await outcome).toMatchObject({ source: 'harness', message: expect.stringContaining('outside') });
    await expect(box.read('workspace', 'any', 1)).rejects.toMatchObject({ source: 'harness' });
    await expect(box.killProcesses()).rejects.toMatchObject({ source: 'harness' });
    await engine.close();
    expect([await engine.containers(), engine.logs]).toEqual([[], []]);
  });

  it('even just after the candidate ran out of memory', async () => {
    const engine = await connectForTest();
    const box = await open(engine, { image, resources: { memory_bytes: 2 ** 25 } });
    expect(await sh(box, 'text=x; while :; do text=$text$text; done')).toMatchObject({ exhausted: 'memory' });
    const { container, outcome } = await whileRunning(engine, box);
    await container.remove({ force: true });
    expect(await outcome).toMatchObject({ source: 'harness' });
  });

  it('where the engine goes out of reach, and the container then ends by itself', async () => {
    const proxy = await proxyEngine();
    const engine = await connectForTest({ env: { DOCKER_HOST: proxy.host } });
    const { outcome } = await whileRunning(engine, await open(engine, { image }));
    proxy.cut();
    expect(await outcome).toMatchObject({ source: 'harness' });
    await expect(engine.describe()).rejects.toThrow(`Cannot reach Docker at ${proxy.host}`);
    await expect(open(engine, { image })).rejects.toMatchObject({ source: 'harness' });
    await expect.poll(() => engine.containers(), PATIENCE).toEqual([]);
  });
});

it("takes a held connection for a stall, and not for a command's time-out", async () => {
  const proxy = await proxyEngine();
  const engine = await connectForTest({ env: { DOCKER_HOST: proxy.host } });
  const box = await open(engine, { image });
  const held = async (line, options) => {
    const holding = proxy.hold(2500, options);
    return sh(box, line, { timeoutMs: 1000 }).finally(() => holding);
  };
  await expect(held('true', { attachedOnly: true })).rejects.toBeInstanceOf(Stalled);
  await expect(held('sleep 600')).rejects.toBeInstanceOf(Stalled);
  expect(box.lostMs).toBeGreaterThan(3000);
});

it('starts one process for a command, besides what the command starts', async () => {
  const box = await open(await connectForTest(), { image });
  const pid = async () => Number((await sh(box, 'echo $$')).stdout);
  const first = await pid();
  expect([await pid(), await pid()]).toEqual([first + 1, first + 2]);
});

it('asks the engine for four things a sandbox, however much is done in it', async () => {
  const proxy = await proxyEngine();
  const engine = await connectForTest({ env: { DOCKER_HOST: proxy.host } });
  await (await open(engine, { image })).close();
  await engine.whenRemoved();
  proxy.requests.length = 0;
  const box = await open(engine, { image });
  await box.place('workspace', [{ path: 'log', content: '' }]);
  for (let n = 0; n < 10; n++) await sh(box, `printf ${n} >>log`);
  expect((await box.read('workspace', 'log', 100)).content.toString()).toBe('0123456789');
  await box.close();
  await engine.whenRemoved();
  const posts = proxy.requests.filter((request) => request.startsWith('POST'));
  expect(posts.map((request) => /(\w+)(\?|$)/.exec(request)[1])).toEqual([
    'create',
    'attach',
    'start',
    'wait',
  ]);
});
