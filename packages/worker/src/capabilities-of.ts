import type { Provider } from '@evalq/models';
import { type Capabilities, QUEUE_FORMAT } from '@evalq/queue';

export function capabilitiesOf(
  providers: ReadonlyMap<string, Provider>,
  sandboxes: Capabilities['sandboxes'],
  { allowNetwork: network, allowRoot: root }: { allowNetwork: boolean; allowRoot?: boolean },
): Capabilities {
  const offered = [...providers].map(([name, { api, ready, keyEnv }]) => [name, { api, ready, keyEnv }]);
  return { format: QUEUE_FORMAT, providers: Object.fromEntries(offered), sandboxes, network, root };
}
