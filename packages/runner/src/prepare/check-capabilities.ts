import { UsageError } from '@evalq/core';
import type { Needs } from '@evalq/queue';
import { type Capabilities, missingInFleet } from '@evalq/queue/capabilities';
import { RunSkipped } from '../errors.ts';

/** Refuses a run with trials that none of these workers could take. An advisory run that lacks only keys is skipped. */
export function checkCapabilities(
  lanes: readonly Needs[],
  workers: readonly Capabilities[],
  { advisory, onFleet }: { advisory?: boolean; onFleet?: boolean } = {},
): void {
  const missing = lanes.flatMap((lane) => missingInFleet(workers, lane) ?? []);
  const fatal = missing.find(({ keyEnv }) => !(advisory && keyEnv));
  if (fatal)
    throw new UsageError(onFleet ? `no live worker can take this run: ${fatal.message}` : fatal.message);
  if (missing.length > 0) throw new RunSkipped([...new Set(missing.flatMap(({ keyEnv }) => keyEnv ?? []))]);
}
