import { hash } from 'node:crypto';
import type { Case, Check, Target } from './manifest.ts';

// Each list names what is left out, so that a key added later counts until someone decides otherwise.

const NOT_AN_INPUT: readonly (keyof Case)[] = [
  'suite',
  'id',
  'fingerprint',
  'row',
  'description',
  'tags',
  'trials',
  'pass_policy',
  'skip',
  'solution',
  'grade_files',
  'checks',
];

const NOT_GRADED_BY: readonly (keyof Check)[] = ['name', 'weight'];

export function fingerprintOf(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 16);
}

/** Of all in a case that the candidate sees or is bound by, with the run's flags applied. */
export function inputFingerprint(testCase: Case): string {
  return testCase.input_fingerprint ?? fingerprintWithout(testCase, NOT_AN_INPUT);
}

/** Of all in a check that can change its outcome. */
export function checkFingerprint(check: Check): string {
  return fingerprintWithout(check, NOT_GRADED_BY);
}

export function targetFingerprint(target: Target): string {
  return fingerprintWithout(target, ['name']);
}

function fingerprintWithout(value: object, keys: readonly string[]): string {
  const entries = Object.entries(value).filter(([key, field]) => field !== undefined && !keys.includes(key));
  return fingerprintOf(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
