import { pattern, workspacePath } from '@evalq/core/fields';
import { z } from 'zod';
import { defineKind, MATCHING_OPTIONS } from '../../kind.ts';
import { fail, pass } from '../../outcome.ts';
import { compilePattern } from '../../text/compile-pattern.ts';
import { show } from '../../text/typography.ts';
import { gradeFile } from '../../workspace/grade-file.ts';

export const fileRegex = defineKind({
  schema: z
    .strictObject({
      path: workspacePath.describe('The file, relative to the workspace.'),
      text: pattern.describe('The RE2 pattern that must be found in it.'),
    })
    .describe('A pattern is found in a file in the workspace.'),
  needs: 'workspace',
  options: () => MATCHING_OPTIONS,
  subject: ({ path }) => path,
  grade: ({ path, text }, { workspace, matching }) =>
    gradeFile(workspace, path, (content) =>
      compilePattern(text, matching).isIn(content)
        ? pass()
        : fail(`no match for ${show(text)} in ${show(path)}, which holds ${show(content)}`),
    ),
});
