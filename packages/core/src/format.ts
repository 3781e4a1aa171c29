import { UsageError } from './errors.ts';

/** The `schema` of every stored file and record. */
export const FORMAT = 2;

export function refuseNewerFormat({ schema }: { schema: number }, where: string): void {
  if (schema > FORMAT) {
    throw new UsageError(`${where} has format ${schema} and this evalq knows ${FORMAT}. Upgrade evalq.`);
  }
}
