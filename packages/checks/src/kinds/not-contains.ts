import { filledText } from '@evalq/core/fields';

export const notContains = { schema: filledText.describe('The final answer does not contain this text.') };
