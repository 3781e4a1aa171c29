import { quote } from '@evalq/core';
import { pattern } from '@evalq/core/fields';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { compilePattern } from '../text/compile-pattern.ts';

export const regex = defineKind({
  schema: pattern.describe('This RE2 pattern is found in the final answer.'),
  foldsCase: () => true,
  subject: (source) => source,
  grade: (source, { evidence: { final }, ignoreCase }) =>
    compilePattern(source, ignoreCase).isIn(final) ? pass() : fail(`no match in the answer ${quote(final)}`),
});
