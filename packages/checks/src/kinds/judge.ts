import { filledText, text } from '@evalq/core/fields';
import { z } from 'zod';

export const judge = {
  schema: z.strictObject({
    rubric: filledText,
    reference: text.optional(),
    threshold: z.number().gt(0).max(1).default(0.7),
    samples: z.int().min(1).max(25).default(1),
  }),
};
