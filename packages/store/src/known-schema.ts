import { UsageError } from '@evalq/core';

export function requireKnownSchema<Stored extends { schema: number }>(
  stored: Stored,
  known: number,
  where: string,
): Stored {
  if (stored.schema <= known) return stored;
  throw new UsageError(`${where} has format ${stored.schema} and this evalq knows ${known}. Upgrade evalq.`);
}
