import { messageOf } from '@evalq/core';

/** `warn`: it limits what can be run. `fail`: what was asked about would not run. */
export interface Finding {
  level: 'ok' | 'warn' | 'fail';
  subject: string;
  text: string;
}

export function finding(level: Finding['level'], subject: string, text: string): Finding {
  return { level, subject, text };
}

/** One examination that fails must not hide the others. */
export function examine(
  subject: string,
  level: Finding['level'],
  look: () => Promise<Finding[]>,
): Promise<Finding[]> {
  return look().catch((error) => [finding(level, subject, messageOf(error))]);
}
