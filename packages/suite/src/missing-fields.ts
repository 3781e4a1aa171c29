import { type Case, fieldAt, type Placeholder } from '@evalq/core';
import { suggest } from './nearest.ts';

/** For each placeholder that a case's row cannot fill, what follows its user's name in a message. */
export function missingFields(
  { row }: Case,
  placeholders: readonly Placeholder[],
  redact: boolean,
): string[] {
  return placeholders
    .filter(({ field, optional }) => !optional && fieldAt(row ?? {}, field) === undefined)
    .map(({ field }) => {
      const hint = row && !redact ? suggest(field, Object.keys(row)) : undefined;
      const why = row
        ? `the row has no such field${hint ? ` (${hint})` : ''}`
        : 'the case has no dataset row';
      return `uses {{${field}}}, and ${why}. Write {{${field}?}} if it may be missing`;
    });
}
