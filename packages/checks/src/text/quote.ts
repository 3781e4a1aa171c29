import { clip } from '@evalq/core';

/** Foreign text inside a detail: short, on one line, and with its ends marked. */
export function quote(text: string, limit = 160): string {
  return JSON.stringify(clip(text, limit));
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly string[], limit = 5): string {
  const more = items.length > limit ? ` and ${items.length - limit} more` : '';
  return items.slice(0, limit).join(', ') + more;
}
