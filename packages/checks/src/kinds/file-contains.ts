import { quote } from '@evalq/core';
import { filledText, workspacePath } from '@evalq/core/fields';
import { z } from 'zod';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { includes } from '../text/compare.ts';
import { gradeFile } from '../workspace/grade-file.ts';

export const fileContains = defineKind({
  schema: z
    .strictObject({
      path: workspacePath.describe('The file, relative to the workspace.'),
      text: filledText.describe('The text that it must contain.'),
    })
    .describe('A file in the workspace contains a text.'),
  needs: 'workspace',
  foldsCase: () => true,
  subject: ({ path }) => path,
  grade: ({ path, text }, { workspace, ignoreCase }) =>
    gradeFile(workspace, path, (content) =>
      includes(content, text, ignoreCase)
        ? pass()
        : fail(`${quote(text)} is not in ${quote(path)}, which holds ${quote(content)}`),
    ),
});
