import { clip } from '@evalq/core';
import type { Check } from './check.ts';
import { kindOf } from './kinds.ts';
import { membersOf } from './members.ts';
import { describeSelector } from './select.ts';

const SUBJECT_LENGTH = 60;

/**
 * What reports call a check. `position` counts from 1, and stands in for what redaction hides. `written` replaces
 * what the check looks for.
 */
export function checkLabel(check: Check, position: number, redact: boolean, written?: string): string {
  if (check.name !== undefined) return check.name;
  if (redact) return `${check.kind} #${position}`;
  const members = membersOf(check)?.map((member, index) => checkLabel(member, index + 1, false));
  const subject = written ?? (members ? `of ${members.join(', ')}` : kindOf(check).subject(check.spec));
  const part = check.select && `in ${describeSelector(check.select)}`;
  const oneLine = (text = '') => clip(text.trim().replace(/\s+/g, ' '), SUBJECT_LENGTH);
  return [check.kind, oneLine(subject), oneLine(part)].filter(Boolean).join(' ');
}
