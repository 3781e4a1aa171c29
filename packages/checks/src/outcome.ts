import type { CheckOutcome } from '@evalq/core';

export type { CheckOutcome };

/** Why a check could go either way, through no fault of the candidate. */
export type GradingError = NonNullable<CheckOutcome['doubt']>;

export function pass(detail?: string): CheckOutcome {
  return { passed: true, detail };
}

export function fail(detail: string): CheckOutcome {
  return { passed: false, detail };
}

export function undecided(source: GradingError['source'], message: string): CheckOutcome {
  return { passed: false, detail: message, doubt: { source, message } };
}

/** A fault that is likely to recur in every trial, or to depend on the answer. */
export function isSystematic(doubt: GradingError | undefined): boolean {
  return doubt?.source === 'setup' || doubt?.source === 'grader';
}

export function isFailure({ passed, doubt }: CheckOutcome): boolean {
  return !passed && !doubt;
}
