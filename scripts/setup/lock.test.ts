import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ensure, withLock } from './lock.mjs';

test('what several set-ups want at once is made once', async () => {
  const subject = randomUUID();
  let made = 0;
  const make = async () => {
    await sleep(50);
    made++;
  };
  await Promise.all([1, 2, 3].map(() => ensure(subject, () => made > 0, make)));
  expect(made).toBe(1);
});

test('a lock dies with its holder', async () => {
  const subject = randomUUID();
  const hold = `const { withLock } = await import(process.argv[1]);
    await withLock(process.argv[2], () => new Promise(() => console.log('held')));`;
  const lockModule = new URL('lock.mjs', import.meta.url).href;
  const holder = spawn(process.execPath, ['--input-type=module', '-e', hold, lockModule, subject]);
  await once(holder.stdout, 'data');

  const ranAfterKill = withLock(subject, () => holder.killed);
  await sleep(100);
  holder.kill('SIGKILL');
  expect(await ranAfterKill).toBe(true);
});
