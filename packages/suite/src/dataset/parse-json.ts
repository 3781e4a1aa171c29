import { messageOf, UsageError } from '@evalq/core';
import { LIMITS } from '../limits.ts';
import { checkCount } from './check-size.ts';
import { JSON_NUMBER, rowNumber } from './row.ts';

/** What Python writes, and JSON lacks. pandas means a missing value by NaN. */
const PYTHON_WORDS = new Map([
  ['NaN', 'null'],
  ['Infinity', '"Infinity"'],
  ['-Infinity', '"-Infinity"'],
]);

export class InvalidJson extends Error {
  override name = 'InvalidJson';

  constructor(
    message: string,
    /** From 1, where it is known. */
    readonly line: number | undefined,
  ) {
    super(message);
  }
}

/** Parses the JSON of one file, whole or line by line, within the limits of a dataset. */
export class JsonParser {
  #values = 0;

  constructor(readonly file: string) {}

  /**
   * As JSON.parse, but 1.10 and 12345678901234567890 keep their digits. `onItem` hears the line, from 1, on
   * which each item of a top-level array starts, before anything is built.
   */
  parse(source: string, onItem?: (line: number) => void): unknown {
    const tokens = /["[\]{}\n]|[^\s"[\]{},:]+/g;
    // Joined in batches: millions of separate pieces would take many times the file's size.
    const pieces: string[] = [];
    let respelled = '';
    let [copied, depth, line] = [0, 0, 1];
    for (let match = tokens.exec(source); match; match = tokens.exec(source)) {
      const { 0: token, index } = match;
      if (token === '"') tokens.lastIndex = endOfString(source, index);
      if (token === '\n') line++;
      else if (token === ']' || token === '}') {
        // Invalid, as JSON.parse will say.
        if (--depth < 0) break;
      } else if (source[tokens.lastIndex] !== ':') {
        checkCount(this.file, 'values', ++this.#values);
        if (depth === 1) onItem?.(line);
        if ((token === '[' || token === '{') && ++depth > LIMITS.datasetDepth)
          throw new UsageError(`${this.file} is nested more than ${LIMITS.datasetDepth} levels deep`);
        const replacement = token.length > 1 ? respell(token) : undefined;
        if (replacement === undefined) continue;
        pieces.push(source.slice(copied, index), replacement);
        copied = tokens.lastIndex;
        if (pieces.length >= 4096) respelled += pieces.splice(0).join('');
      }
    }
    return parseOrLocate(respelled + pieces.join('') + source.slice(copied));
  }
}

function parseOrLocate(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    const [where = '', position] = / at position (\d+).*/.exec(messageOf(error)) ?? [];
    let line = 1;
    const end = Number(position ?? 0);
    for (let at = json.indexOf('\n'); at >= 0 && at < end; at = json.indexOf('\n', at + 1)) line++;
    throw new InvalidJson(
      messageOf(error).replace(where, ''),
      where || !json.includes('\n') ? line : undefined,
    );
  }
}

function respell(token: string): string | undefined {
  if (!JSON_NUMBER.test(token)) return PYTHON_WORDS.get(token);
  const held = rowNumber(token);
  return typeof held === 'number' ? undefined : JSON.stringify(held);
}

function endOfString(source: string, start: number): number {
  for (let end = source.indexOf('"', start + 1); end >= 0; end = source.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (source[end - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end + 1;
  }
  return source.length;
}
