import { clip, messageOf, TrialFault, type TrialResult, TrialSkipped } from '@evalq/core';

/** `setup` lasts until the candidate's first step. */
export type Phase = 'setup' | 'candidate' | 'grading';

export type Ending = Pick<
  TrialResult,
  'status' | 'score' | 'checks' | 'error' | 'error_source' | 'skip_reason'
>;

const MAX_ERROR_CHARS = 4000;

/**
 * Decides whose fault an error is. A fault names the source that its thrower could see, and the phase corrects
 * it: a sandbox blames any of its user's processes on the candidate, but during setup there is no candidate yet.
 */
export function blame(error: unknown, phase: Phase): Ending {
  const ungraded = { score: 0, checks: [] };
  if (error instanceof TrialSkipped) return { ...ungraded, status: 'skipped', skip_reason: error.reason };
  const source = error instanceof TrialFault ? error.source : 'harness';
  const isEarly = source === 'candidate' && phase === 'setup';
  return {
    ...ungraded,
    status: 'error',
    error: clip(`${isEarly ? 'during setup: ' : ''}${messageOf(error)}`, MAX_ERROR_CHARS),
    error_source: isEarly ? 'setup' : source,
  };
}

/**
 * For a trial that passed one of evalq's own limits. The candidate may have been right, so the trial does not
 * count; another attempt would end in the same way, so it is not retried as a `harness` error would be.
 */
export function limitFault(what: string): TrialFault {
  return new TrialFault('setup', `${what}, which is more than evalq can grade`);
}
