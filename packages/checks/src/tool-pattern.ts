import { filledText } from '@evalq/core/fields';
import { CODER, CODER_VERBS } from './tools/coder-verbs.ts';
import { firstWord } from './tools/read-call.ts';

/** What `matchesTool` takes. A misspelt `@coder` would match nothing, and so forbid nothing. */
export const toolPattern = filledText.superRefine((pattern, context) => {
  const [name, rest] = firstWord(pattern.toLowerCase());
  const [verb] = firstWord(rest);
  if (name === CODER && verb !== '' && !CODER_VERBS.includes(verb)) {
    context.addIssue({
      code: 'custom',
      message: `"${verb}" is not a verb of ${CODER}: use ${CODER_VERBS.join(', ')}`,
    });
  }
});
