import { quote } from '@evalq/core';
import { filledText } from '@evalq/core/fields';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { includes } from '../text/compare.ts';

export const contains = defineKind({
  schema: filledText.describe('The final answer contains this text.'),
  foldsCase: () => true,
  subject: (text) => text,
  grade: (text, { evidence: { final }, ignoreCase }) =>
    includes(final, text, ignoreCase) ? pass() : fail(`${quote(text)} is not in the answer ${quote(final)}`),
});
