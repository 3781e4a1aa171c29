import { clip } from '@evalq/core';
import { filledText } from '@evalq/core/fields';
import { z } from 'zod';
import { lastNumber } from '../../answers/last-number.ts';
import { abs, isWithin, multiply, type Rational, rationalOf } from '../../answers/rational.ts';
import { defineKind } from '../../kind.ts';
import { fail, pass } from '../../outcome.ts';
import { show } from '../../text/typography.ts';

interface NumberSpec {
  value: string;
  tolerance?: string;
}

/** Text, so that every digit is kept, and so that a worked solution can stand for its last number. */
const numeral = filledText.refine(
  (text) => lastNumber(text)?.value !== undefined,
  'holds no number, or ends in one with no exact value, such as √2',
);

const tolerance = filledText.refine(
  (text) => !text.startsWith('-') && allowance(text, [1n, 1n]) !== undefined,
  'must be a number that is not negative, such as 0.01, or a share of the value, such as 2%',
);

export const number = defineKind({
  schema: z
    .union([
      numeral,
      z.strictObject({
        value: numeral.describe('The right number, or a text that ends with it.'),
        tolerance: tolerance.optional().describe('How far off the answer may be: 0.01, or 2%. Default 0.'),
      }),
    ])
    .transform((written): NumberSpec => {
      const spec = typeof written === 'string' ? { value: written } : written;
      return { ...spec, value: lastNumber(spec.value)?.text ?? '' };
    })
    .describe("The answer's last number equals the last number in this value."),
  options: () => ['select'],
  subject: describeNumber,
  grade(spec, { answer, isCut }) {
    const found = lastNumber(answer);
    if (isCut && !found?.boxed) return fail('the reply was cut off, so it has no final number');
    if (!found) return fail(`no number in the answer ${show(answer)}`);
    const given = clip(found.text, 80);
    if (found.alternative)
      return fail(`the answer hedges between ${clip(found.alternative, 80)} and ${given}`);
    const expected = lastNumber(spec.value)?.value;
    const margin = expected && allowance(spec.tolerance ?? '0', expected);
    if (expected && margin && found.value && isWithin(found.value, expected, margin)) return pass();
    return fail(`expected ${describeNumber(spec)}, but the answer's last number is ${given}`);
  },
});

function describeNumber({ value, tolerance }: NumberSpec): string {
  return tolerance === undefined ? value : `${value} ± ${tolerance}`;
}

function allowance(tolerance: string, expected: Rational): Rational | undefined {
  const amount = rationalOf(tolerance.replace('%', '').trim());
  return amount && tolerance.includes('%') ? multiply(multiply(amount, [1n, 100n]), abs(expected)) : amount;
}
