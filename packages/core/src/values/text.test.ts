import { expect, test } from 'vitest';
import { clip, excerpt, printable, tail } from './text.ts';

test('cutting never leaves half a character', () => {
  expect([clip('ab😀cd', 4), tail('ab😀cd', 4), clip('abcd', 4)]).toEqual(['ab…', '…cd', 'abcd']);
});

test('control and direction characters become text, and lines and tabs stay', () => {
  expect(printable('\x1b[2J\r\n\ta\rb\x9b\u202e')).toBe('\\u001b[2J\n\ta\\u000db\\u009b\\u202e');
});

test('an excerpt never splits a character, and is not cut again', () => {
  const cut = excerpt('😀'.repeat(100), 6);
  expect([cut, excerpt(cut, 6)]).toEqual(['😀\n[196 characters left out]\n😀', cut]);
});
