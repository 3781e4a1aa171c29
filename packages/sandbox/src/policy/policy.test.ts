import { describe, expect, it } from 'vitest';
import {
  BASE,
  BUSYBOX,
  built,
  connectForTest,
  docker,
  MIB,
  never,
  open,
  sh,
  tarOf,
} from '../testing/harness.ts';
import { ROOT_MOUNT } from './layout.ts';

const setupFault = (text) => ({ source: 'setup', message: expect.stringContaining(text) });

describe('root', () => {
  it('installs a package and serves on a low port as another user, in a container that is not privileged', async () => {
    const engine = await connectForTest();
    const box = await open(engine, { image: BASE, root: true });
    const result = await sh(
      box,
      `set -e; mkdir -p p/DEBIAN p/usr/bin; cp /bin/echo p/usr/bin/said
      printf 'Package: said\\nVersion: 1\\nArchitecture: all\\nMaintainer: m\\nDescription: d\\n' >p/DEBIAN/control
      printf '#!/bin/sh\\nuseradd -m said\\n' >p/DEBIAN/postinst; chmod +x p/DEBIAN/postinst
      { dpkg-deb -b p said.deb; dpkg -i said.deb; } >/dev/null
      su said -c 'said $(id -un)'; python3 -c 'import socket; socket.create_server(("localhost", 80))'
      echo $HOME; stat -f -c %T . /tmp | grep -c tmpfs || true`,
    );
    expect(result).toMatchObject({ exitCode: 0, stdout: 'said\n/root\n0\n' });
    const { HostConfig, Mounts } = await docker
      .getContainer((await engine.containers('sandbox'))[0].Id)
      .inspect();
    expect([HostConfig.Privileged, HostConfig.CapDrop, Mounts]).toEqual([false, ['ALL'], []]);
    expect(HostConfig.CapAdd.join()).not.toMatch(/ADMIN|MKNOD|NET_RAW|PTRACE/);
  });

  it('places, reads and clears files at absolute paths', async () => {
    const box = await open(await connectForTest(), { image: BASE, root: true });
    const binary = Buffer.from([0, 255, 10]);
    await box.place('/', [{ path: '/bin/mine', content: '#!/bin/sh\necho ran', mode: 0o750 }]);
    await box.place('/tests', [{ path: 'stale', content: '' }]);
    await box.clear('/tests');
    await box.unpack('/tests/data', await tarOf([{ name: 'd/blob', content: binary, mode: 0o600 }]));
    expect((await sh(box, 'mine; readlink /bin; stat -c %a /tests/data/d/blob')).stdout).toBe(
      'ran\nusr/bin\n600\n',
    );
    expect((await box.list('/tests')).map(({ path }) => path)).toEqual(['data', 'data/d', 'data/d/blob']);
    expect(await box.read('/', '/tests/data/d/blob', 9)).toMatchObject({ content: binary });
    expect(await box.read('/logs', 'reward.txt', 9)).toEqual({ kind: 'missing' });
    expect(await box.artifacts(['/tests/*/d', '/logs/*', '/bin/mine'])).toMatchObject({
      files: [{ path: '/bin/mine' }, { path: '/tests/data/d/blob', content: binary }],
      omitted: [],
    });
    await expect(box.clear('/')).rejects.toMatchObject({ source: 'setup' });
  });

  it('can kill every process and replace the workspace, and is blamed for stopping the sandbox', async () => {
    const box = await open(await connectForTest(), { image: BUSYBOX, root: true });
    // The kill takes the supervisor's helpers too, perhaps before they have run, and the command ends before they do.
    for (let round = 0; round < 30; round++) {
      expect(await sh(box, 'kill -9 -1; exit 7')).toMatchObject({ exitCode: 7, timedOut: false });
      if (round % 2) expect((await sh(box, 'echo heard; sleep 600 &')).stdout).toBe('heard\n');
    }
    await sh(box, 'kill -9 -1; rm -r /workspace; mkdir /workspace; echo new >/workspace/f; kill 0');
    expect((await sh(box, 'cat f')).stdout).toBe('new\n');
    expect(await sh(box, 'sleep 600', { timeoutMs: 100 })).toMatchObject({ timedOut: true });
    await expect(sh(box, 'kill 1').then(() => sh(box, 'true'))).rejects.toMatchObject({
      source: 'candidate',
    });
  });

  it("is still timed out where a killed watcher's turn stays unread", async () => {
    const box = await open(await connectForTest(), { image: BUSYBOX, root: true });
    // The sleep keeps the FIFO and its content, as a helper does that has been forked but has not run yet.
    await sh(box, `kill -9 -1; exec 6<>${ROOT_MOUNT}/pipes/turns; echo 1 >&6; sleep 600 &`);
    expect(await sh(box, 'sleep 600', { timeoutMs: 100 })).toMatchObject({ timedOut: true });
    expect((await sh(box, 'echo heard')).stdout).toBe('heard\n');
  });

  it("is held to the disk limit, in the image's volumes too", async () => {
    const engine = await connectForTest();
    const spec = await built(engine, `FROM ${BUSYBOX}\nVOLUME /data`);
    const box = await open(engine, { ...spec, root: true, resources: { disk_bytes: 4 * MIB } });
    await expect(sh(box, 'head -c 4000000 /dev/zero | tee /data/a >/b; sleep 600')).rejects.toMatchObject({
      source: 'candidate',
      message: expect.stringContaining('disk limit'),
    });
  });
});

describe("an image's WORKDIR", () => {
  const dockerfile = `FROM ${BUSYBOX}
RUN mkdir -p /opt/private/app && chmod 700 /opt/private && ln -s /opt/private/app /app && echo given >/app/file
WORKDIR /app`;

  it('is reported as unwritable, until it is the workspace', async () => {
    const engine = await connectForTest();
    const spec = await built(engine, dockerfile);
    const { imageId, unwritableWorkdir } = await engine.prepare(spec.image, spec.readBlob, never());
    expect(unwritableWorkdir).toBe('/app');
    expect((await engine.prepare(BUSYBOX, spec.readBlob, never())).unwritableWorkdir).toBeUndefined();

    const box = await open(engine, { ...spec, workdir: 'image' });
    expect([box.imageId, box.unwritableWorkdir]).toEqual([imageId, undefined]);
    expect((await docker.getImage(imageId).inspect()).Config.WorkingDir).toBe('/app');
    const result = await sh(
      box,
      'echo more >>/app/file; id -un; grep CapEff /proc/self/status; touch /etc/x',
    );
    expect(result).toMatchObject({ exitCode: 1, stdout: `evalq\nCapEff:\t${'0'.repeat(16)}\n` });
    expect((await box.read('workspace', 'file', 99)).content.toString()).toBe('given\nmore\n');
    await expect(box.place('/tests', [{ path: 'x', content: '' }])).rejects.toMatchObject(
      setupFault('run_as'),
    );
  });

  it('may be the root directory for root alone', async () => {
    const engine = await connectForTest();
    for (const workdir of ['image', '/usr', '/etc/app', '/proc/1', 'app'])
      await expect(open(engine, { image: BUSYBOX, workdir })).rejects.toMatchObject(setupFault('workdir'));
    const box = await open(engine, { image: BUSYBOX, workdir: 'image', root: true });
    await box.place('workspace', [{ path: 'bin/note', content: 'a' }]);
    expect(await box.write('etc/note', 'b')).toEqual({ kind: 'written' });
    expect((await sh(box, 'cat bin/note etc/note')).stdout).toBe('ab');
  });
});

it("starts the image's entrypoint on request, and waits for it to hand over", async () => {
  const engine = await connectForTest();
  const script =
    '[ -z "$BREAK" ] || { echo broken >&2; exit 9; }; sleep 0.3; echo "$MODE" | tee /mode; exec "$@"';
  const spec = await built(
    engine,
    `FROM ${BUSYBOX}\nENV MODE=up\nENTRYPOINT ${JSON.stringify(['sh', '-c', script, 'sh'])}`,
  );
  const box = await open(engine, { ...spec, root: true, entrypoint: {} });
  expect([(await sh(box, 'cat /mode')).stdout, box.logs()]).toEqual(['up\n', { main: 'up\n' }]);
  await expect(
    open(engine, { ...spec, root: true, entrypoint: { env: { BREAK: '1' } } }),
  ).rejects.toMatchObject(setupFault('exited with 9: broken'));
});
