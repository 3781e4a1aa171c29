import { lutimesSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findOwner, takeLock } from './process-lock.ts';

let directory;
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'evalq-claim-'));
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(directory, { recursive: true });
});

const stopHeartbeat = () => lutimesSync(join(directory, 'claim-1'), 0, 0);

test('a run has one owner until that lets it go, and a cancel reaches it', () => {
  const lock = takeLock(directory, () => {});
  vi.advanceTimersByTime(60_000);
  expect(takeLock(directory, () => {})).toBeUndefined();

  findOwner(directory).cancel();
  vi.advanceTimersByTime(250);
  expect(lock.cancelled.aborted).toBe(true);

  lock.release();
  expect(takeLock(directory, () => {})).toBeDefined();
});

test('an owner in another container counts as alive for as long as it beats', () => {
  symlinkSync('999999999@elsewhere', join(directory, 'claim-1'));
  expect(takeLock(directory, () => {})).toBeUndefined();

  stopHeartbeat();
  expect(takeLock(directory, () => {})).toBeDefined();
});

test('a suspended owner keeps its run while its socket is there', () => {
  takeLock(directory, () => {}).publish(directory);
  stopHeartbeat();

  expect(findOwner(directory)).toMatchObject({ address: directory });
});

test('an owner that was taken for dead learns so at its next beat', () => {
  const lost = vi.fn();
  takeLock(directory, lost).publish('redis://127.0.0.1:0');
  stopHeartbeat();

  expect(takeLock(directory, () => {})).toBeDefined();
  vi.advanceTimersByTime(250);
  expect(lost).toHaveBeenCalled();
});
