import { expect, test } from 'vitest';
import { isRunId, newRunId } from './run-id.ts';

test('runs that start within one second sort by their start', () => {
  const ids = Array.from({ length: 250 }, (_, n) => newRunId(new Date(Date.UTC(2026, 0, 31) + 4 * n)));
  expect(ids.toSorted()).toEqual(ids);
  expect(ids.filter(isRunId)).toEqual(ids);
});

test('a seeded id is the one that any release makes', () => {
  expect(newRunId(new Date('2026-01-31T02:00:00Z'), 'abc')).toBe('20260131-020000-ba7816');
});
