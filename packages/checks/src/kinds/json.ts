import { filledText } from '@evalq/core/fields';
import { z } from 'zod';

export const json = {
  schema: z.strictObject({
    require_keys: z.array(filledText).optional(),
    schema: z.record(z.string(), z.unknown()).optional(),
  }),
};
