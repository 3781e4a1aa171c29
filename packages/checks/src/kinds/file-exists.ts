import { workspaceGlob } from '@evalq/core/fields';

export const fileExists = {
  schema: workspaceGlob.describe('Something in the workspace has this path, or matches this glob.'),
};
