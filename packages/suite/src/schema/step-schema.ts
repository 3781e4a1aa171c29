import { checkSchema } from '@evalq/checks/schema';
import { duration, filledText, shellCommand } from '@evalq/core/fields';
import { z } from 'zod';
import { gradeFiles } from './environment-schema.ts';
import { directory, fileMap, oneLine, share } from './fields.ts';

/** `solution` is the case's own schema of that key. */
export function stepsSchema<Solution extends z.ZodType>(solution: Solution) {
  const step = z.strictObject({
    name: oneLine.describe('Unique in its case.'),
    prompt: filledText.describe('It opens a new conversation.'),
    fixture: directory.optional().describe('A directory that is laid over the workspace before this step.'),
    files: fileMap.optional().describe('Files written into the workspace before this step.'),
    setup: z.array(shellCommand).optional().describe('Shell commands that run before this step.'),
    timeout: duration.optional().describe("The candidate's time for this step. Default: the case's."),
    grade_files: gradeFiles.optional().describe('Placed for its checks, and removed before the next step.'),
    solution: solution.optional().describe('Its reference solution.'),
    checks: z.array(checkSchema).describe('What must hold once this step has ended.'),
    min_score: share.optional().describe('Below this score, the later steps are not run.'),
  });
  return z
    .array(step)
    .min(1, 'needs at least one step')
    .refine(
      (steps) => new Set(steps.map(({ name }) => name)).size === steps.length,
      'two steps have one name',
    );
}
