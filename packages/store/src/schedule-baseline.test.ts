import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { acceptBaseline, scheduleBaselines } from './schedule-baseline.ts';
import { dataDirectory } from './testing/data-directory.ts';

function nights() {
  const { dataDir, add } = dataDirectory();
  const night = (days, fields) => add(days, { schedule: 'nightly', ...fields });
  const best = async (before) => {
    const { value } = await scheduleBaselines(dataDir, 'nightly', before).next();
    return value && [value.run.id, value.source];
  };
  return { dataDir, night, best };
}

test('the baseline is the last run of the schedule that was whole and met its gate', async () => {
  const { night, best } = nights();
  night(9, { trials: ['f'] });
  expect(await best()).toBeUndefined();

  const good = night(8);
  night(7, { trials: ['f'], gate: { advisory: true } });
  for (const stop_reason of ['budget', 'cancelled', 'deadline'])
    night(6, { trials: ['p', 's'], gate: { max_incomplete: 1 }, outcome: { stop_reason } });
  night(5, { summary: { complete: false } });
  night(4, { schedule: 'another' });
  writeFileSync(night(3).path('summary.json'), '{');
  expect(await best()).toEqual([good.id, 'passed']);

  // A run that is resumed is not compared with those that started after it.
  const later = night(2);
  expect(await best()).toEqual([later.id, 'passed']);
  expect(await best((await later.manifest()).created_at)).toEqual([good.id, 'passed']);
});

test('for a run of format 1, its report says whether it passed', async () => {
  const { night, best } = nights();
  const summary = { schema: 1, passed: undefined };
  const good = night(2, { summary });
  night(1, { trials: ['f'], summary });

  expect(await best()).toEqual([good.id, 'passed']);
});

test('an accepted run stands, also over newer ones, until a run that finishes later passes', async () => {
  const { dataDir, night, best } = nights();
  const [old, , fallen] = [night(9), night(8), night(7, { trials: ['f'] })];

  expect(await acceptBaseline(dataDir, 'nightly')).toBe(fallen.id);
  expect(await best()).toEqual([fallen.id, 'accepted']);
  await acceptBaseline(dataDir, 'nightly', old.id);
  night(6, { trials: ['f'] });
  expect(await best()).toEqual([old.id, 'accepted']);
  const next = night(5);
  expect(await best()).toEqual([next.id, 'passed']);
});

test('only a whole run of that schedule can be accepted', async () => {
  const { dataDir, night } = nights();
  await expect(acceptBaseline(dataDir, 'nightly')).rejects.toThrow('has no finished run');

  const other = night(2, { schedule: 'another' });
  night(1, { trials: ['p', 's'], outcome: { stop_reason: 'budget' } });
  await expect(acceptBaseline(dataDir, 'nightly', other.id)).rejects.toThrow('no finished run of schedule');
  await expect(acceptBaseline(dataDir, 'nightly')).rejects.toThrow('cannot be a baseline');
});
