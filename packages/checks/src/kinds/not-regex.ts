import { pattern } from '@evalq/core/fields';

export const notRegex = { schema: pattern.describe('This RE2 pattern is not found in the final answer.') };
