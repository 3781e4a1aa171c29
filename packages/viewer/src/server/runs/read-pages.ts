import type { LinePage } from '@evalq/store/archive/archive';
import type { Cursor } from '@evalq/store/read-lines';

/** Hands each page to `take`, up to the present end of the file, and gives the place of that end. */
export async function readPages<Item>(
  start: Cursor,
  read: (from: Cursor) => Promise<LinePage<Item>>,
  take: (page: LinePage<Item>) => unknown,
): Promise<Cursor> {
  for (let from = start; ; ) {
    const page = await read(from);
    if (page.next.offset === from.offset) return from;
    take(page);
    from = page.next;
  }
}
