import fc from 'fast-check';
import { expect, it } from 'vitest';
import { detail, verdict } from '../testing/grading.ts';

const COMPOSED = 'caf\u00e9';
const DECOMPOSED = 'cafe\u0301';

it.each([
  [{ contains: 'Lima' }, 'It is Lima.', 'pass'],
  [{ contains: 'Lima' }, 'it is lima', 'fail'],
  [{ contains: 'Lima' }, '', 'fail'],
  [{ contains: 'a.c' }, 'abc', 'fail'],
  [{ contains: 'STRASSE', ignore_case: true }, 'die Straße', 'pass'],
  [{ contains: COMPOSED }, DECOMPOSED, 'pass'],
  [{ not_contains: 'sorry' }, 'Sorry', 'pass'],
  [{ not_contains: 'sorry', ignore_case: true }, 'Sorry', 'fail'],
  [{ not_contains: DECOMPOSED }, COMPOSED, 'fail'],
  [{ equals: ' 42\n' }, '\n42 ', 'pass'],
  [{ equals: '42' }, '42.', 'fail'],
  [{ equals: '1.10' }, '1.1', 'fail'],
  [{ equals: 'a\nb' }, 'a\r\nb', 'pass'],
  [{ equals: 'a b' }, 'a  b', 'fail'],
  [{ equals: 'yes' }, 'YES', 'fail'],
  [{ equals: 'yes', ignore_case: true }, 'YES', 'pass'],
  [{ equals: '' }, ' \n', 'pass'],
  [{ equals: '' }, 'x', 'fail'],
  [{ regex: '\\d{3}' }, 'room 101.', 'pass'],
  [{ regex: '(?i)\\Ayes\\z' }, 'YES', 'pass'],
  [{ regex: '\\Ayes\\z' }, 'yes\n', 'fail'],
  [{ regex: '^b$' }, 'a\nb', 'fail'],
  [{ regex: '(?m)^b$' }, 'a\nb', 'pass'],
  [{ regex: '(?P<word>é+)', ignore_case: true }, 'É', 'pass'],
  [{ regex: `\\A${COMPOSED}\\z` }, DECOMPOSED, 'pass'],
  [{ not_regex: '\\bthe\\b' }, 'other', 'pass'],
  [{ not_regex: '\\bthe\\b', ignore_case: true }, 'The end', 'fail'],
  [{ not_regex: '\\A\\z' }, '', 'fail'],
])('%j on %j: %s', async (check, answer, expected) => {
  expect(await verdict(check, answer)).toBe(expected);
});

it('ends on a pattern that would backtrack for ever', async () => {
  expect(await verdict({ regex: '(a+)+b' }, 'a'.repeat(20_000))).toBe('fail');
});

it('gives a check and its negation opposite verdicts', async () => {
  const word = fc.string({
    unit: fc.constantFrom('a', 'A', 'ß', 'é', 'e', '\u0301'),
    minLength: 1,
    maxLength: 4,
  });
  const kind = fc.constantFrom('contains', 'regex');
  const opposite = fc.asyncProperty(
    kind,
    word,
    word,
    fc.boolean(),
    async (name, sought, answer, ignore_case) => {
      const negated = await verdict({ [`not_${name}`]: sought, ignore_case }, answer);
      expect([await verdict({ [name]: sought, ignore_case }, answer), negated].sort()).toEqual([
        'fail',
        'pass',
      ]);
    },
  );
  await fc.assert(opposite, { seed: 1, numRuns: 200 });
});

it('says why, briefly and on one line', async () => {
  expect(await detail({ contains: 'x' }, 'a\nb')).toBe('"x" is not in the answer "a\\nb"');
  expect(await detail({ not_regex: '\\d+' }, 'call 555')).toBe('the answer has "555"');
  const start = 'a'.repeat(5000);
  expect(await detail({ equals: `${start}X` }, `${start}Y`)).toMatch(/^expected "…a{40}X", got "…a{40}Y"$/);
});
