import { foldName, plural, UsageError } from '@evalq/core';
import { LIMITS } from '../../limits.ts';
import { checkCount } from '../check-size.ts';
import type { Row } from '../row.ts';
import type { ReadOptions } from './format.ts';

/** A row of a CSV file or a sheet that is not blank. */
export interface TableRow {
  cells: string[];
  line: number;
}

/** The header is among this many rows at the top. */
export const HEADER_ROWS = 20;

export function isFilled(cell: string): boolean {
  return cell.trim() !== '';
}

/** The first of the rows that name the most of the case's fields, and how many it names. Rows above it are titles. */
export function findHeader(
  rows: readonly TableRow[],
  { usedFields = [] }: ReadOptions,
): { index: number; named: number } {
  const wanted = new Set(usedFields.flatMap((field) => [field, field.replace(/[.[].*/, '')]).map(foldName));
  const counts = rows.slice(0, HEADER_ROWS).map(
    ({ cells }) =>
      new Set(
        cells
          .slice(0, LIMITS.datasetColumns)
          .map(foldName)
          .filter((name) => wanted.has(name)),
      ).size,
  );
  const named = Math.max(0, ...counts);
  return { index: Math.max(0, counts.indexOf(named)), named };
}

/** `widthAdvice` ends the message about a row with too many or too few cells. */
export function* tableRows(
  rows: IterableIterator<TableRow>,
  file: string,
  options: ReadOptions,
  widthAdvice: string,
): Generator<Row> {
  const top = Array.from({ length: HEADER_ROWS }, (): TableRow | undefined => rows.next().value).filter(
    (row) => row !== undefined,
  );
  const { header, start } = splitHeader(top, options);
  const names = options.columns ?? header?.cells ?? [];
  checkCount(file, 'columns', names.length);
  const seen = new Set<string>();
  for (const name of names.filter(isFilled)) {
    if (seen.has(name)) {
      const where = options.columns ? 'dataset.columns' : 'the header';
      throw new UsageError(
        `${file}:${header?.line ?? 1}: duplicate column "${name}" in ${where}; rename one`,
      );
    }
    seen.add(name);
  }
  const headerLine = options.columns ? undefined : header?.line;
  let number = 0;
  for (const { cells, line } of concat(top.slice(start), rows)) {
    if (cells.length < names.length || cells.slice(names.length).some(isFilled)) {
      const source = headerLine ? `the header on line ${headerLine}` : 'dataset.columns';
      throw new UsageError(
        `${file}:${line}: this row has ${plural(cells.length, 'cell')} and ${source} has ${names.length}. ${widthAdvice}`,
      );
    }
    if (header && cells.every((cell, index) => cell === header.cells[index])) {
      throw new UsageError(`${file}:${line}: the header is repeated here; remove this row`);
    }
    const named = names.flatMap((name, index) => (name ? [[name, cells[index]]] : []));
    yield { file, line, number: ++number, fields: Object.fromEntries(named), headerLine };
  }
}

function* concat<T>(first: Iterable<T>, second: Iterable<T>): Generator<T> {
  yield* first;
  yield* second;
}

/** With `columns` there is no header, unless a row holds those very names. */
function splitHeader(rows: readonly TableRow[], options: ReadOptions): { header?: TableRow; start: number } {
  const { columns } = options;
  const index = columns
    ? rows.findIndex(({ cells }) => columns.every((name, at) => foldName(name) === foldName(cells[at] ?? '')))
    : findHeader(rows, options).index;
  return { header: rows[index], start: index + 1 };
}
