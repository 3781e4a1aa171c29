import { quote } from '@evalq/core';
import { pattern, workspacePath } from '@evalq/core/fields';
import { z } from 'zod';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { compilePattern } from '../text/compile-pattern.ts';
import { gradeFile } from '../workspace/grade-file.ts';

export const fileRegex = defineKind({
  schema: z
    .strictObject({
      path: workspacePath.describe('The file, relative to the workspace.'),
      text: pattern.describe('The RE2 pattern that must be found in it.'),
    })
    .describe('A pattern is found in a file in the workspace.'),
  needs: 'workspace',
  foldsCase: () => true,
  subject: ({ path }) => path,
  grade: ({ path, text }, { workspace, ignoreCase }) =>
    gradeFile(workspace, path, (content) =>
      compilePattern(text, ignoreCase).isIn(content)
        ? pass()
        : fail(`no match for ${quote(text)} in ${quote(path)}, which holds ${quote(content)}`),
    ),
});
