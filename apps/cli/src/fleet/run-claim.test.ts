import { lutimesSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { claimRun, findOwner } from './run-claim.ts';

let directory;
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'evalq-claim-'));
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(directory, { recursive: true });
});

const stopBeating = () => lutimesSync(join(directory, 'claim-1'), 0, 0);

test('a run has one owner until that lets it go, and a cancel reaches it', () => {
  const claim = claimRun(directory, () => {});
  vi.advanceTimersByTime(60_000);
  expect(claimRun(directory, () => {})).toBeUndefined();

  findOwner(directory).cancel();
  vi.advanceTimersByTime(250);
  expect(claim.cancelled.aborted).toBe(true);

  claim.release();
  expect(claimRun(directory, () => {})).toBeDefined();
});

test('an owner in another container counts as alive for as long as it beats', () => {
  symlinkSync('999999999@elsewhere', join(directory, 'claim-1'));
  expect(claimRun(directory, () => {})).toBeUndefined();

  stopBeating();
  expect(claimRun(directory, () => {})).toBeDefined();
});

test('a suspended owner keeps its run while its socket is there', () => {
  claimRun(directory, () => {}).publish(directory);
  stopBeating();

  expect(findOwner(directory)).toMatchObject({ address: directory });
});

test('an owner that was taken for dead learns so at its next beat', () => {
  const ousted = vi.fn();
  claimRun(directory, ousted).publish('redis://127.0.0.1:0');
  stopBeating();

  expect(claimRun(directory, () => {})).toBeDefined();
  vi.advanceTimersByTime(250);
  expect(ousted).toHaveBeenCalled();
});
