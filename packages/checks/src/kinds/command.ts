import { duration, filledText, shellCommand } from '@evalq/core/fields';
import { z } from 'zod';

export const command = {
  schema: z.strictObject({
    run: shellCommand,
    expect_exit: z.int().min(0).max(255).default(0),
    contains: filledText.optional(),
    timeout: duration.optional(),
  }),
};
