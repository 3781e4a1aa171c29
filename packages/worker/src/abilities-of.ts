import type { Provider } from '@evalq/models';
import { type Abilities, QUEUE_FORMAT } from '@evalq/queue';

export function abilitiesOf(
  providers: ReadonlyMap<string, Provider>,
  sandboxes: Abilities['sandboxes'],
  network: boolean,
): Abilities {
  const offered = [...providers].map(([name, { api, ready, keyEnv }]) => [name, { api, ready, keyEnv }]);
  return { format: QUEUE_FORMAT, providers: Object.fromEntries(offered), sandboxes, network };
}
