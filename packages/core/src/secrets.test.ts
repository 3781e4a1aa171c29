import { expect, test } from 'vitest';
import { keyScrubber, LeakError, leakCheck } from './secrets.ts';

const KEY = 'sk/a+b"c=0123';

test('a key is blanked as text, in JSON and in a URL', () => {
  const spelled = [
    KEY,
    JSON.stringify(KEY),
    JSON.stringify(KEY).replace('/', '\\/'),
    encodeURIComponent(KEY),
  ];
  expect(keyScrubber([KEY])(spelled.join(' '))).toBe('[key] "[key]" "[key]" [key]');
});

test('a key that holds another is blanked whole, and a placeholder is left alone', () => {
  expect(keyScrubber(['12345678', '12345678-90', 'test'])('test 12345678-90')).toBe('test [key]');
});

test('the self-check names what it found without repeating it', () => {
  const check = leakCheck(['one', 'tw"o'], [KEY]);
  expect(() => check('clean', 'the report')).not.toThrow();
  expect(() => check(JSON.stringify('tw"o'), 'the report')).toThrow(/sentinel 2 in the report/);
  expect(() => check(KEY, 'a record')).toThrow(LeakError);
  expect(() => check(KEY, 'a record')).not.toThrow(KEY);
});
