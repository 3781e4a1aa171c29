import { quote } from '@evalq/core';
import { text } from '@evalq/core/fields';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { comparable } from '../text/compare.ts';

const SHOWN_BEFORE = 40;

export const equals = defineKind({
  schema: text.describe('The final answer is this text, both trimmed.'),
  foldsCase: () => true,
  subject: (expected) => expected,
  grade(expected, { evidence: { final }, ignoreCase }) {
    const [wanted, given] = [tidy(expected), tidy(final)];
    const at = firstDifference(comparable(wanted, ignoreCase), comparable(given, ignoreCase));
    if (at === undefined) return pass();
    const near = (whole: string) => quote(at > SHOWN_BEFORE ? `…${whole.slice(at - SHOWN_BEFORE)}` : whole);
    return fail(`expected ${near(wanted)}, got ${near(given)}`);
  },
});

function tidy(value: string): string {
  return value.trim().replaceAll('\r\n', '\n');
}

function firstDifference(a: string, b: string): number | undefined {
  if (a === b) return undefined;
  let at = 0;
  while (a[at] === b[at]) at++;
  return at;
}
