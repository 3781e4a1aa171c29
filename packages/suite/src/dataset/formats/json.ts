import { isObject, UsageError } from '@evalq/core';
import { toText } from '../../read-file.ts';
import { checkCount } from '../check-size.ts';
import { InvalidJson, JsonParser } from '../parse-json.ts';
import { isCollection, type Row } from '../row.ts';

const ADVICE = 'a JSON dataset is one array of objects, or one whole object on each line';

/** The content tells an array from JSON Lines, since either is often saved under the other's ending. */
export function jsonRows(bytes: Buffer, file: string): Row[] {
  const text = toText(bytes, file);
  if (text.trimStart().startsWith('[')) return arrayRows(text, file);
  const rows = lineRows(text, file);
  // One object that holds only lists and objects is a wrapper, or pandas' table by columns.
  const values = rows.length === 1 ? Object.values(rows[0]?.fields ?? {}) : [];
  if (/\.json(\.gz)?$/i.test(file) && values.length > 0 && values.every(isCollection))
    throw new UsageError(`${file} is not an array: ${ADVICE}. With pandas, save it with orient="records"`);
  return rows;
}

function arrayRows(text: string, file: string): Row[] {
  const lines: number[] = [];
  const items = parse(new JsonParser(file), text, 1, (line) => checkCount(file, 'rows', lines.push(line)));
  return lines.map((line, index) => toRow(Object(items)[index], file, line, index + 1));
}

function lineRows(text: string, file: string): Row[] {
  const sources: { source: string; line: number }[] = [];
  for (let start = 0, line = 1; start < text.length; line++) {
    const next = text.indexOf('\n', start) + 1 || text.length;
    const source = text[start] === '\n' ? '' : text.slice(start, next).trim();
    if (source !== '') checkCount(file, 'rows', sources.push({ source, line }));
    start = next;
  }
  const parser = new JsonParser(file);
  return sources.map(({ source, line }, index) => toRow(parse(parser, source, line), file, line, index + 1));
}

function parse(parser: JsonParser, source: string, firstLine: number, onItem?: (line: number) => void) {
  try {
    return parser.parse(source, onItem);
  } catch (error) {
    if (!(error instanceof InvalidJson)) throw error;
    const where = error.line === undefined ? parser.file : `${parser.file}:${firstLine + error.line - 1}`;
    throw new UsageError(`${where}: invalid JSON (${error.message}); ${ADVICE}`);
  }
}

function toRow(fields: unknown, file: string, line: number, number: number): Row {
  if (!isObject(fields) || !isCollection(fields))
    throw new UsageError(`${file}:${line}: this row is not an object; ${ADVICE}`);
  return { file, line, number, fields };
}
