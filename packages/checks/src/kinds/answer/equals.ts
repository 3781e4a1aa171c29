import { someOf } from '@evalq/core';
import { text } from '@evalq/core/fields';
import { defineKind, TEXT_OPTIONS } from '../../kind.ts';
import { fail, pass } from '../../outcome.ts';
import { firstDifference } from '../../text/compare.ts';
import { anyOf, describeTexts, unmatched } from '../../text/text-list.ts';
import { show } from '../../text/typography.ts';

const SHOWN_BEFORE = 40;

export const equals = defineKind({
  schema: anyOf(text, 'equals').describe('The final answer is this text, or any of these, both trimmed.'),
  options: () => TEXT_OPTIONS,
  subject: (texts) => describeTexts(texts),
  grade(texts, { answer, matching }) {
    const missed = unmatched(texts, (expected) => firstDifference(expected, answer, matching) === undefined);
    if (missed.length === 0) return pass();
    const at = typeof texts === 'string' ? (firstDifference(texts, answer, matching) ?? 0) : 0;
    const near = (whole: string) =>
      show(at > SHOWN_BEFORE ? `…${whole.trim().slice(at - SHOWN_BEFORE)}` : whole.trim());
    return fail(
      `expected ${missed.length > 1 ? 'one of ' : ''}${someOf(missed.map(near))}, got ${near(answer)}`,
    );
  },
});
