/** Joins the pairs of a key and a value into a list for each key. */
export function collect<K, V>(pairs: Iterable<readonly [K, V]>): Map<K, V[]> {
  const lists = new Map<K, V[]>();
  for (const [key, value] of pairs) {
    const list = lists.get(key);
    if (list) list.push(value);
    else lists.set(key, [value]);
  }
  return lists;
}

/** The entries with the longest lists, at most `limit`, in their own order. */
export function largest<K, V>(lists: Map<K, V[]>, limit: number): [K, V[]][] {
  const entries = [...lists];
  const kept = new Set(entries.toSorted(([, a], [, b]) => b.length - a.length).slice(0, limit));
  return entries.filter((entry) => kept.has(entry));
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
