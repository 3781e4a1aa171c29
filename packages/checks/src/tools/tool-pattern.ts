import { filledText } from '@evalq/core/fields';
import { CHATCLI_VERBS, CODER, CODER_VERBS } from './coder-verbs.ts';
import { firstWord } from './read-call.ts';

/** What `matchesTool` takes. A misspelt `@coder` would match nothing, and so forbid nothing. */
export const toolPattern = filledText.superRefine((pattern, context) => {
  const [name, rest] = firstWord(pattern.toLowerCase());
  const [verb] = firstWord(rest);
  const refuse = (message: string) => context.addIssue({ code: 'custom', message });
  if (name === CODER) {
    if (verb !== '' && !CODER_VERBS.includes(verb) && !CHATCLI_VERBS.includes(verb))
      refuse(`"${verb}" is not a verb of ${CODER}: use ${CODER_VERBS.join(', ')}`);
  } else if (/^@(cod|cdoer|ocder)/.test(name) || (name === 'coder' && CODER_VERBS.includes(verb))) {
    refuse(`"${name}" is not a tool: write "${CODER}", or "${CODER} exec" with a space`);
  } else if (/[*?|,({]/.test(name)) {
    refuse(`"${name}" is not a tool: write one whole name, then a space before any arguments`);
  }
});
