import { UsageError } from '@evalq/core';
import type { Needs } from '@evalq/queue';
import { type Capabilities, missingInFleet } from '@evalq/queue/capabilities';
import { printLine, say } from '../output/terminal.ts';

/**
 * Refuses a run that has trials which none of these workers could take. Gives true where an advisory run lacks
 * only keys, and is therefore skipped.
 */
export async function isSkippedForKeys(
  lanes: readonly Needs[],
  workers: readonly Capabilities[],
  { advisory, json, onFleet }: { advisory?: boolean; json?: boolean; onFleet?: boolean },
): Promise<boolean> {
  const lacks = lanes.flatMap((lane) => missingInFleet(workers, lane) ?? []);
  const fatal = lacks.find(({ keyEnv }) => !(advisory && keyEnv));
  if (fatal)
    throw new UsageError(onFleet ? `no live worker can take this run: ${fatal.message}` : fatal.message);
  for (const name of new Set(lacks.map(({ keyEnv }) => keyEnv))) {
    await (json ? say : printLine)(`${name} not set; skipping.`);
  }
  return lacks.length > 0;
}
