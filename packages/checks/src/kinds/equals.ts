import { text } from '@evalq/core/fields';

export const equals = { schema: text.describe('The final answer is this text, both trimmed.') };
