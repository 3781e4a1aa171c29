import type { Agent } from '@evalq/core';

/** How to drive one agent program. A target's own keys go over it. */
export interface Preset extends Pick<Agent, 'command'>, Partial<Omit<Agent, 'command' | 'memory'>> {
  env?: Record<string, string>;
}
