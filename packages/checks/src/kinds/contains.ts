import { filledText } from '@evalq/core/fields';

export const contains = { schema: filledText.describe('The final answer contains this text.') };
