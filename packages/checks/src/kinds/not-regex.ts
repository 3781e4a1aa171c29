import { quote } from '@evalq/core';
import { pattern } from '@evalq/core/fields';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { compilePattern } from '../text/compile-pattern.ts';

export const notRegex = defineKind({
  schema: pattern.describe('This RE2 pattern is not found in the final answer.'),
  foldsCase: () => true,
  subject: (source) => source,
  grade(source, { evidence: { final }, ignoreCase }) {
    const forbidden = compilePattern(source, ignoreCase);
    return forbidden.isIn(final) ? fail(`the answer has ${quote(forbidden.firstMatch(final))}`) : pass();
  },
});
