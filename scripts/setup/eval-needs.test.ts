import { expect, test } from 'vitest';
import { evalNeeds } from './eval-needs.mjs';

test.each([
  ['run suite.yaml', true, true],
  ['--config other.yaml run', true, true],
  ['run --sandbox process', true, false],
  ['run --sandbox=process', true, false],
  ['run --filter process', true, true],
  ['run --dry-run', false, false],
  ['run --help', false, false],
  ['help run', false, false],
  ['resume id', true, true],
  ['resume id --redis=redis://fleet', false, false],
  ['regrade latest', true, true],
  ['worker', false, true],
  ['worker --sandbox process', false, false],
  ['validate run', false, false],
  ['validate --prove', true, true],
  ['submit suite.yaml', false, false],
  ['', false, false],
])('`%s` needs Redis: %s, an engine: %s', (line, redis, engine) => {
  expect(evalNeeds(line.split(' '), {})).toEqual({ redis, engine });
});

test('resuming on a fleet named by the environment needs nothing here', () => {
  expect(evalNeeds(['resume', 'id'], { EVALQ_REDIS_URL: 'redis://fleet' })).toEqual({
    redis: false,
    engine: false,
  });
});
