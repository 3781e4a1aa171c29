import { filledText } from '@evalq/core/fields';
import { z } from 'zod';
import type { Check } from './check.ts';
import { KINDS } from './kinds.ts';

export { toolPattern } from './tool-pattern.ts';

const members = z.array(z.lazy(() => checkSchema)).min(1, 'needs at least one check');

const kindFields = {
  ...Object.fromEntries(Object.entries(KINDS).map(([kind, { schema }]) => [kind, schema.optional()])),
  all: members
    .optional()
    .describe('Every one of these checks passes. They earn their points together or not at all.'),
  any: members.optional().describe('At least one of these checks passes.'),
};

const KIND_NAMES = Object.keys(kindFields);

function kindsIn(written: object): [kind: string, spec: unknown][] {
  return Object.entries(written).filter(([key, spec]) => spec !== undefined && key in kindFields);
}

/** One check as users write it. */
export const checkSchema: z.ZodType<Check> = z
  .strictObject({
    ...kindFields,
    name: filledText.optional().describe('What reports call this check.'),
    weight: z.number().min(0).max(1e6).optional().describe('Its points. Default 1.'),
    ignore_case: z.boolean().optional().describe('Letter case makes no difference.'),
  })
  .superRefine((written, context) => {
    const kinds = kindsIn(written).map(([kind]) => kind);
    if (kinds.length === 0)
      context.addIssue({ code: 'custom', message: `needs one of ${KIND_NAMES.join(', ')}` });
    if (kinds.length > 1) {
      context.addIssue({
        code: 'custom',
        message: `has ${kinds.join(' and ')}: give each its own "- " entry, or put them under all`,
      });
    }
  })
  .transform((written) => {
    const [kind, spec] = kindsIn(written)[0] ?? z.NEVER;
    const { name, weight = 1, ignore_case } = written;
    return { kind, spec, weight, ...(name && { name }), ...(ignore_case && { ignore_case }) };
  });
