import { expect, test } from 'vitest';
import { RunCache } from './run-cache.ts';

test('the longest unused runs make room, the last one used stays, and a failure is not kept', async () => {
  const cache = new RunCache();
  const open = (id, size, stamp = '') => cache.get(id, stamp, async () => ({ run: { size } }));
  const held = () => [...'abcde'].filter((id) => cache.peek(id)).join('');
  for (const id of 'abac') await open(id, 50_000);
  await open('d', 500_000);
  expect(held()).toBe('acd');
  await open('e', 500_000);
  expect(held()).toBe('de');

  expect((await open('e', 1)).run.size).toBe(500_000);
  expect((await open('e', 1, 'resumed')).run.size).toBe(1);
  await expect(cache.get('a', '', () => Promise.reject(new Error('damaged')))).rejects.toThrow('damaged');
  expect((await open('a', 2)).run.size).toBe(2);
});
