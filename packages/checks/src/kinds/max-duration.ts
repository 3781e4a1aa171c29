import { duration } from '@evalq/core/fields';

export const maxDuration = {
  schema: duration.describe('The candidate took at most this long, as in 90s or 2m30s.'),
};
