import { expect, test } from 'vitest';
import { countTokens, tokensIn } from './count-tokens.ts';

test('counts four bytes as a token', () => {
  expect(countTokens({ text: 'ééé' }, tokensIn(41))).toMatchObject({ input: 11, output: 2 });
});

test('keeps output within the limit unless the script states it', () => {
  expect(countTokens({ text: 'x'.repeat(400) }, 40, 16).output).toBe(16);
  expect(countTokens({ text: 'x', usage: { output: 99 } }, 40, 16).output).toBe(99);
});

test('makes the totals hold the parts that the script states', () => {
  expect(
    countTokens({ text: 'four', usage: { cached: 70, cacheWrite: 30, reasoning: 9 } }, 40),
  ).toMatchObject({
    input: 100,
    output: 10,
  });
  expect(() => countTokens({ usage: { input: 5, cached: 6 } }, 40)).toThrow('must include cached');
});
