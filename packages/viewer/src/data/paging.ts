import type { Page, Paging } from './source.ts';

export const PAGE_SIZE = 100;
const LARGEST_PAGE = 1000;

/** An offset past the end gives the last page, since a list can shrink under an address. */
export function pageOf<Item>(items: readonly Item[], { offset = 0, limit = PAGE_SIZE }: Paging): Page<Item> {
  const size = Math.min(Math.max(1, limit), LARGEST_PAGE);
  const last = Math.max(0, Math.ceil(items.length / size) - 1) * size;
  const start = offset < items.length ? Math.max(0, offset) : last;
  return { items: items.slice(start, start + size), offset: start, total: items.length };
}

export function countsOf<Name extends string, Item>(
  filters: Record<Name, (item: Item) => boolean>,
  items: readonly Item[],
): Record<Name, number> {
  const counts = Object.entries<(item: Item) => boolean>(filters).map(([name, holds]) => [
    name,
    items.reduce((count, item) => count + Number(holds(item)), 0),
  ]);
  return Object.fromEntries(counts);
}
