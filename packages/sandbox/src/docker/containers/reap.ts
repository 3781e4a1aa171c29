import { withTimeout } from '../api/client.ts';
import type { Containers } from './containers.ts';
import { type Identity, LABELS } from './labels.ts';

/** Labels cannot change, so a container is renamed with this once it has been kept. */
export const KEPT_PREFIX = 'evalq-kept-';

export async function reap(
  containers: Containers,
  identity: Identity,
  isOwnerAlive: (owner: string) => boolean,
): Promise<number> {
  const filters = { label: [`${LABELS.deployment}=${identity.deployment}`] };
  const found = await withTimeout(containers.client.docker.listContainers({ all: true, filters }));
  const orphans = found.filter(({ Names, Labels }) => {
    if (Names.some((name) => name.startsWith(`/${KEPT_PREFIX}`))) return false;
    const owner = Labels[LABELS.owner] ?? '';
    return Number(Labels[LABELS.deadline]) < Date.now() || (owner !== identity.owner && !isOwnerAlive(owner));
  });
  await Promise.all([containers.removeLeftovers(), ...orphans.map(({ Id }) => containers.remove(Id))]);
  return orphans.length;
}
