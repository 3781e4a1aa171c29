import { z } from 'zod';

/** A key that is known to change no reward. */
export const ignoredKey = z.unknown().optional();

/** A key that evalq cannot honour, except with one of the given values, which ask for nothing. */
export function unsupported(reason: string, ...accepted: unknown[]) {
  const texts = accepted.map((value) => JSON.stringify(value));
  return z
    .unknown()
    .refine((value) => texts.includes(JSON.stringify(value)), reason)
    .optional();
}

export const NO_GPU = 'evalq gives a trial no GPU or TPU';
