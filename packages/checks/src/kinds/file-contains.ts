import { filledText, workspacePath } from '@evalq/core/fields';
import { z } from 'zod';

export const fileContains = { schema: z.strictObject({ path: workspacePath, text: filledText }) };
