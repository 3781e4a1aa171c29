import { jsonNumber } from '@evalq/core';
import { parse } from 'lossless-json';

/** Every number that a double may not hold has one of these. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][-+]?\d{3}/;

/** Long numbers keep every digit, as an `ExactNumber`. The value is boxed, since `null` is JSON too. */
export function parseJson(text: string): { value: unknown } | undefined {
  try {
    const value: unknown = JSON.parse(text);
    if (!LONG_NUMBER.test(text)) return { value };
    return {
      value: parse(text, null, { parseNumber: jsonNumber, onDuplicateKey: ({ newValue }) => newValue }),
    };
  } catch {
    return undefined;
  }
}
