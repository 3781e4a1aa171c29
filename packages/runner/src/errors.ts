import { messageOf, UsageError } from '@evalq/core';

/** An advisory run was not started, since provider keys are missing. */
export class RunSkipped extends Error {
  override name = 'RunSkipped';

  constructor(keyVariables: readonly string[]) {
    super(keyVariables.map((name) => `${name} not set; skipping.`).join('\n'));
  }
}

/** A run was cancelled before its first trial, so it has no report. */
export class RunCancelled extends Error {
  override name = 'RunCancelled';
}

/** A `UsageError` promises that nothing was spent, so once a run has begun it becomes a plain error. */
export function afterSpending(error: unknown): never {
  throw error instanceof UsageError ? new Error(messageOf(error), { cause: error }) : error;
}
