import { DEFAULT_CONCURRENCY } from '../flags/options.ts';
import type { ExecutionFlags } from '../flags/types.ts';

export function executionSettings({
  concurrency = DEFAULT_CONCURRENCY,
  allowNetwork,
  runtime,
}: ExecutionFlags) {
  const { env } = process;
  // Not left to commander, which would take any value, 0 included, for yes.
  return {
    concurrency,
    runtime,
    env,
    allowNetwork: allowNetwork ?? /^(1|true)$/i.test(env.EVALQ_ALLOW_NETWORK ?? ''),
  };
}
