import { pattern, workspacePath } from '@evalq/core/fields';
import { z } from 'zod';

export const fileRegex = { schema: z.strictObject({ path: workspacePath, text: pattern }) };
