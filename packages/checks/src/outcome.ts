import type { CheckOutcome as Outcome } from '@evalq/core';

export type { Outcome };

/** Why a check could go either way, through no fault of the candidate. */
export type Doubt = NonNullable<Outcome['doubt']>;

export function pass(detail?: string): Outcome {
  return { passed: true, detail };
}

export function fail(detail: string): Outcome {
  return { passed: false, detail };
}

export function undecided(source: Doubt['source'], message: string): Outcome {
  return { passed: false, detail: message, doubt: { source, message } };
}

/** A fault that is likely to recur in every trial, or to depend on the answer. */
export function isSystematic(doubt: Doubt | undefined): boolean {
  return doubt?.source === 'setup' || doubt?.source === 'grader';
}

export function isFailure({ passed, doubt }: Outcome): boolean {
  return !passed && !doubt;
}
