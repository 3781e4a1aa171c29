import { workspaceGlob } from '@evalq/core/fields';

export const fileAbsent = {
  schema: workspaceGlob.describe('Nothing in the workspace has this path, or matches this glob.'),
};
