import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');

/** Outside the checkout, so that every clone shares what was fetched. */
export function cacheDirectory(env) {
  return resolve(env.EVALQ_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'evalq'));
}
