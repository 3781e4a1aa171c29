import { isExactNumber } from '@evalq/core';

/**
 * Ajv knows only doubles, in which two long integers can be the same. This gives each long integer in `values` a
 * double of its own, in the same order, so that `const`, `enum`, the bounds and `uniqueItems` are exact.
 */
export function withDistinctDoubles<T>(values: T): { values: T; digitsOf: Map<number, string> } {
  const integers = new Set<bigint>();
  const digitsOf = new Map<number, string>();
  const replace = (convert: (numeral: string) => number): T =>
    JSON.parse(JSON.stringify(values, (_, value) => (isExactNumber(value) ? convert(value.$number) : value)));
  const isInteger = (numeral: string) => /^-?\d{1,300}$/.test(numeral);
  const nearest = (numeral: string) =>
    Math.max(-Number.MAX_VALUE, Math.min(Number(numeral), Number.MAX_VALUE));

  const rounded = replace((numeral) => {
    if (isInteger(numeral)) integers.add(BigInt(numeral));
    return nearest(numeral);
  });
  if (integers.size === 0) return { values: rounded, digitsOf };

  const doubles = new Map<bigint, number>();
  let previous = -Infinity;
  for (const integer of [...integers].sort((a, b) => (a < b ? -1 : 1))) {
    const double = Number(integer);
    previous = double > previous ? double : previous + Math.abs(previous) * Number.EPSILON;
    doubles.set(integer, previous);
    digitsOf.set(previous, String(integer));
  }
  return {
    values: replace((numeral) => (isInteger(numeral) && doubles.get(BigInt(numeral))) || nearest(numeral)),
    digitsOf,
  };
}
