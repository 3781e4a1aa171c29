import { someOf } from '@evalq/core';
import { pattern } from '@evalq/core/fields';
import { defineKind, TEXT_OPTIONS } from '../../kind.ts';
import { fail, pass } from '../../outcome.ts';
import { compilePattern } from '../../text/compile-pattern.ts';
import { anyOrAll, describeTexts, unmatched } from '../../text/text-list.ts';
import { show } from '../../text/typography.ts';

export const regex = defineKind({
  schema: anyOrAll(pattern, 'regex').describe(
    'This RE2 pattern, or any or all of these, is found in the final answer.',
  ),
  options: () => TEXT_OPTIONS,
  subject: (texts) => describeTexts(texts),
  grade(sources, { answer, matching }) {
    const missing = unmatched(sources, (source) => compilePattern(source, matching).isIn(answer));
    if (missing.length === 0) return pass();
    const which = typeof sources === 'string' ? '' : ` for ${someOf(missing.map((source) => show(source)))}`;
    return fail(`no match${which} in the answer ${show(answer)}`);
  },
});
