import type { ErrorSource } from '@evalq/core';

/** Why a check could go either way, through no fault of the candidate. */
export interface Doubt {
  source: Extract<ErrorSource, 'setup' | 'provider' | 'judge'>;
  message: string;
}

export interface Outcome {
  passed: boolean;
  /** Default: 1 for a pass, else 0. */
  score?: number;
  detail?: string;
  failedSamples?: number;
  /** Only with `passed: false`, which then says nothing about the candidate. */
  doubt?: Doubt;
}

export function pass(detail?: string): Outcome {
  return { passed: true, detail };
}

export function fail(detail: string): Outcome {
  return { passed: false, detail };
}

export function undecided(source: Doubt['source'], message: string): Outcome {
  return { passed: false, detail: message, doubt: { source, message } };
}

export function isFailure({ passed, doubt }: Outcome): boolean {
  return !passed && !doubt;
}
