import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { processEngine } from './process.ts';
import { open, sh, temporaryDirectory } from './testing/harness.ts';

it('removes its directories, read-only ones too, and leaves a kept one', async () => {
  const engine = processEngine();
  const [gone, stays] = [await open(engine), await open(engine, { keep: true })];
  onTestFinished(() => rm(dirname(stays.paths.workspace), { recursive: true }));
  await sh(gone, 'mkdir cache; touch cache/file; chmod 555 cache');
  await stays.write('note', 'left');
  const { kept } = await stays.close();
  await engine.close();
  expect(existsSync(dirname(gone.paths.workspace))).toBe(false);
  expect(await readFile(join(kept.name, 'note'), 'utf8')).toBe('left');
});

it('does not pretend to cut the network', async () => {
  const box = await open(processEngine(), { network: true });
  await expect(box.cutNetwork()).rejects.toMatchObject({ source: 'setup' });
});

it('refuses what takes a container', async () => {
  const engine = processEngine();
  const refusal = { source: 'setup', message: expect.stringContaining('--sandbox docker') };
  const install = { image: 'a', path: '/opt/a' };
  for (const option of [
    { root: true },
    { workdir: '/app' },
    { services: { db: {} } },
    { entrypoint: {} },
    { install },
  ])
    await expect(open(engine, option)).rejects.toMatchObject(refusal);
  const box = await open(engine);
  const elsewhere = await temporaryDirectory();
  await expect(box.place(elsewhere, [{ path: 'x', content: '' }])).rejects.toMatchObject(refusal);
  await expect(box.clear(elsewhere)).rejects.toMatchObject(refusal);
  await expect(box.artifacts([`${elsewhere}/*`])).rejects.toMatchObject(refusal);
});

it('connects to a port that the sandbox listens on', async () => {
  const box = await open(processEngine());
  const port = await box.listen((connection) => connection.end('served'));
  expect(await text(await box.connect(port))).toBe('served');
});
