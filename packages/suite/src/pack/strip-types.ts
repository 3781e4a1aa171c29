import { messageOf, UsageError } from '@evalq/core';
import { transform } from 'sucrase';
import { toText } from '../read-file.ts';

/** Done as the suite is loaded, so that no image needs a compiler. Every line keeps its number. */
export function stripTypes(source: Buffer, name: string): Buffer {
  const text = toText(source, name);
  try {
    return Buffer.from(transform(text, { transforms: ['typescript'], disableESTransforms: true }).code);
  } catch (error) {
    throw new UsageError(`${name} is not valid TypeScript: ${messageOf(error)}`);
  }
}
