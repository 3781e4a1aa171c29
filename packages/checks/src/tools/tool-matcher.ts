import { pattern } from '@evalq/core/fields';
import { z } from 'zod';
import { expectedArguments } from './fit-arguments.ts';
import { toolPattern } from './tool-pattern.ts';

export type ToolMatcher =
  | string
  | {
      tool?: string;
      args?: string;
      with?: Record<string, unknown>;
      only?: boolean;
      exit_code?: number;
      after?: ToolMatcher;
    };

export const toolMatcher: z.ZodType<ToolMatcher> = z.union([
  toolPattern,
  z
    .strictObject({
      tool: toolPattern
        .optional()
        .describe('A name, or a name and the start of its arguments. Default: any tool.'),
      args: pattern
        .optional()
        .describe('An RE2 pattern, searched in the command, the path, or else the JSON arguments.'),
      with: expectedArguments
        .optional()
        .describe(
          'Arguments that the call has, compared as data. A value may be {$any: [a, b]}, {$optional: a} or {$like: text}.',
        ),
      only: z.boolean().optional().describe('The call has no argument beside those under with.'),
      exit_code: z.int().optional().describe('The exit code that the call ended with.'),
      after: z
        .lazy(() => toolMatcher)
        .optional()
        .describe(
          'Only calls later than the first match of this count. With no such match, the check fails.',
        ),
    })
    .refine((matcher) => Object.keys(matcher).length > 0, 'needs tool, args, with, exit_code or after')
    .refine((matcher) => !matcher.only || matcher.with, 'only goes with `with`'),
]);
