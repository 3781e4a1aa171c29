import { formatDuration } from '@evalq/core';
import { duration } from '@evalq/core/fields';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';

export const maxDuration = defineKind({
  schema: duration.describe('The candidate took at most this long, as in 90s or 2m30s.'),
  subject: formatDuration,
  grade: (limit, { evidence: { durationMs } }) =>
    durationMs <= limit ? pass() : fail(`took ${formatDuration(durationMs)}, over ${formatDuration(limit)}`),
});
