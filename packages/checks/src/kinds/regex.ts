import { pattern } from '@evalq/core/fields';

export const regex = { schema: pattern.describe('This RE2 pattern is found in the final answer.') };
