import { quote } from '@evalq/core';
import { filledText } from '@evalq/core/fields';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { includes } from '../text/compare.ts';

export const notContains = defineKind({
  schema: filledText.describe('The final answer does not contain this text.'),
  foldsCase: () => true,
  subject: (text) => text,
  grade: (text, { evidence: { final }, ignoreCase }) =>
    includes(final, text, ignoreCase) ? fail(`${quote(text)} is in the answer ${quote(final)}`) : pass(),
});
