/** Remembers the results of a pure function for up to `limit` arguments. */
export function memoize<Key, Value>(limit: number, compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    if (known.size >= limit && !known.has(key)) known.clear();
    known.set(key, value);
    return value;
  };
}
