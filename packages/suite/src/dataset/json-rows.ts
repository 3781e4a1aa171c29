import { isObject, messageOf, UsageError } from '@evalq/core';
import { type Row, TYPED_NUMBER } from './row.ts';

const STRING_OR_NUMBER = /"[^"]*"|-?\d[\d.eE+-]*/g;
const STRING_OR_STRUCTURE = /"[^"]*"|[[\]{},\n]|[^\s"[\]{},]+/g;

/** Every number that JavaScript might respell has one of these. */
const FRAGILE_NUMBER = /\d[.eE]|\d{16}|-0/;

export function* jsonLinesRows(text: string, file: string): Generator<Row> {
  let number = 0;
  for (const [index, source] of text.split('\n').entries()) {
    if (source.trim() === '') continue;
    const advice = 'JSONL has one whole object on each line; name a JSON array .json';
    yield toRow(
      parseExactly(source, file, index + 1, advice),
      { file, line: index + 1, number: ++number },
      advice,
    );
  }
}

export function* jsonRows(text: string, file: string): Generator<Row> {
  if (text.trim() === '') return;
  const advice = 'a .json dataset is one array of objects; name a file with one object on each line .jsonl';
  const rows = parseExactly(text, file, 1, advice);
  if (!Array.isArray(rows)) throw new UsageError(`${file} is not an array: ${advice}`);
  let number = 0;
  for (const line of itemLines(text)) yield toRow(rows[number], { file, line, number: ++number }, advice);
}

/** As JSON.parse, but 1.10 and 12345678901234567890 keep their digits. */
function parseExactly(source: string, file: string, firstLine: number, advice: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = firstLine + source.slice(0, Number(position ?? 0)).split('\n').length - 1;
    const where = position || !source.includes('\n') ? `${file}:${line}` : file;
    throw new UsageError(`${where}: invalid JSON (${messageOf(error)}); ${advice}`);
  }
  if (!FRAGILE_NUMBER.test(source)) return value;
  let marked = '';
  let end = 0;
  for (const { 0: token, index } of withoutEscapes(source).matchAll(STRING_OR_NUMBER)) {
    if (token.startsWith('"') || String(Number(token)) === token) continue;
    marked += source.slice(end, index) + JSON.stringify({ [TYPED_NUMBER]: token });
    end = index + token.length;
  }
  return end === 0 ? value : JSON.parse(marked + source.slice(end));
}

/** Of the same length, and every quote in it starts or ends a string. */
function withoutEscapes(json: string): string {
  return json.replace(/\\["\\]/g, '__');
}

/** The line on which each item of a valid top-level array starts. */
function* itemLines(text: string): Generator<number> {
  let line = 1;
  let depth = 0;
  for (const [token] of withoutEscapes(text).matchAll(STRING_OR_STRUCTURE)) {
    if (token === '\n') line++;
    else if (token === ']' || token === '}') depth--;
    else if (token !== ',') {
      if (depth === 1) yield line;
      if (token === '[' || token === '{') depth++;
    }
  }
}

function toRow(fields: unknown, { file, line, number }: Omit<Row, 'fields'>, advice: string): Row {
  if (!isObject(fields) || TYPED_NUMBER in fields) {
    throw new UsageError(`${file}:${line}: this row is not an object; ${advice}`);
  }
  return { file, line, number, fields };
}
