import { type Cursor, readLines } from '../read/read-lines.ts';
import type { LinePage } from './archive.ts';

/** A quote inside a JSON string is escaped, so only a real key can match. */
const TEXT_FIELDS = /"(?:final|error|detail)":("[^"\\]*(?:\\.[^"\\]*)*")/g;

const SEARCH_BYTES = 32 << 20;

/** The numbers of the lines whose texts hold `word`, in any case. No line is parsed whole. */
export async function searchAnswers(path: string, word: string, from: Cursor): Promise<LinePage<number>> {
  const stored = JSON.stringify(word).slice(1, -1);
  const anywhere = new RegExp(stored.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
  // Latin-1 is the quickest to decode, and leaves ASCII as it is.
  const encoding = Buffer.byteLength(word) === word.length ? 'latin1' : 'utf8';
  const items: number[] = [];
  const take = (bytes: Buffer, _offset: number, line: number) => {
    const text = bytes.toString(encoding);
    if (anywhere.test(text) && textsHold(text, word)) items.push(line);
  };
  return { items, next: await readLines(path, take, { from, maxBytes: SEARCH_BYTES }) };
}

function textsHold(line: string, word: string): boolean {
  // `matchAll` would copy the pattern for each line.
  TEXT_FIELDS.lastIndex = 0;
  for (let json = TEXT_FIELDS.exec(line)?.[1]; json; json = TEXT_FIELDS.exec(line)?.[1]) {
    const text: string = json.includes('\\') ? JSON.parse(json) : json.slice(1, -1);
    if (text.toLowerCase().includes(word)) return true;
  }
  return false;
}
