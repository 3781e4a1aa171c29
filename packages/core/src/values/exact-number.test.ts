import { expect, it } from 'vitest';
import { exactJsonText, jsonNumber } from './exact-number.ts';

it.each(['0', '-0.0', '1.10', '1e21', '0.1', '9007199254740991', '.5'])('reads %s as a double', (numeral) => {
  expect(jsonNumber(numeral)).toBe(Number(numeral));
});

it.each(['9007199254740993', '1234567890123456800', '-0.12345678901234567891', '1e999'])(
  'keeps every digit of %s through JSON',
  (numeral) => {
    const stored = JSON.parse(JSON.stringify([jsonNumber(numeral)]));
    expect(exactJsonText(stored)).toBe(`[${numeral}]`);
  },
);
