import { plural } from '@evalq/core';
import { z } from 'zod';
import { defineKind } from '../kind.ts';
import { fail, pass, undecided } from '../outcome.ts';

export const maxTurns = defineKind({
  schema: z.int().min(0).describe('The candidate took at most this many model replies.'),
  subject: String,
  grade(limit, { evidence: { turns } }) {
    if (turns === null)
      return undecided(
        'setup',
        'the number of turns is not known: give the target a model, or have the agent report turns',
      );
    return turns <= limit ? pass() : fail(`took ${plural(turns, 'turn')}, over ${limit}`);
  },
});
