import { hash } from 'node:crypto';
import type { TrialRecord } from '@evalq/core';

/** Safe on any file system. The hash keeps apart the names that differ only in case or in what was replaced. */
export function trialFileName({ key, target, n }: TrialRecord): string {
  const readable = [key, target].map((name) => name.replace(/[^A-Za-z0-9]+/g, '_').slice(0, 80));
  return [...readable, hash('sha256', JSON.stringify([key, target])).slice(0, 8), n].join('-');
}
