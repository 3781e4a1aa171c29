import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { processEngine } from './process.ts';
import { open, sh } from './testing/harness.ts';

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
