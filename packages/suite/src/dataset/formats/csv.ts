import { messageOf, UsageError } from '@evalq/core';
import { parse } from 'csv-parse/sync';
import { LIMITS } from '../../limits.ts';
import { toText } from '../../read-file.ts';
import { checkCount } from '../check-size.ts';
import type { Row } from '../row.ts';
import type { ReadOptions } from './format.ts';
import { findHeader, HEADER_ROWS, isFilled, type TableRow, tableRows } from './table.ts';

const DELIMITERS = [',', ';', '\t', '|'];

/** Excel's way to state the delimiter, on a line above the table. */
const SEP_LINE = /^"?sep=(.)"?[,;\t]*$/iy;

/** The delimiter is chosen on this much of the start. */
const SAMPLE_LENGTH = 2 ** 18;

export function csvRows(bytes: Buffer, file: string, options: ReadOptions, usual: string): Iterable<Row> {
  const saved = toText(bytes, file);
  const [sepLine = '', stated] = saved.slice(0, saved.indexOf('\n')).match(SEP_LINE) ?? [];
  const text = saved.slice(sepLine.length);
  const delimiter = options.delimiter ?? stated ?? chooseDelimiter(text, usual, options);
  checkSize(text, file, delimiter);
  let rows: TableRow[];
  try {
    rows = parseCsv(text, delimiter);
  } catch (error) {
    throw new UsageError(
      `${file}: invalid CSV (${messageOf(error)}). A cell that holds a quote must start and end with one, and double those inside`,
    );
  }
  return tableRows(rows, file, options, `A cell that holds ${JSON.stringify(delimiter)} needs double quotes`);
}

/** The one under which the header names the case's fields, or the first row has as many cells as `columns`. */
function chooseDelimiter(text: string, usual: string, options: ReadOptions): string {
  const candidates = [...new Set([usual, ...DELIMITERS])].map((delimiter) => {
    const rows = parseCsv(text.slice(0, SAMPLE_LENGTH), delimiter, { sample: true });
    const { index, named } = findHeader(rows, options);
    const width = rows[index]?.cells.length ?? 0;
    const fit = options.columns ? Number(width === options.columns.length) : named;
    return { delimiter, fit, splits: Number(width > 1 && !options.columns) };
  });
  return candidates.sort((a, b) => b.fit - a.fit || b.splits - a.splits)[0]?.delimiter ?? usual;
}

/** Counts first, because parsing a file that is over a limit would take minutes. */
function checkSize(text: string, file: string, delimiter: string): void {
  const [quote, newline, space, separator] = Array.from(`"\n ${delimiter}`, (one) => one.charCodeAt(0));
  let [rows, lines, cells] = [0, 0, 0];
  let [quoted, filled] = [false, false];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) quoted = !quoted;
    else if (quoted) filled = true;
    else if (code === separator) cells++;
    else if (code === newline) {
      lines++;
      if (filled) rows++;
      filled = false;
    } else if (code !== space) filled = true;
  }
  // A spreadsheet may add a million blank rows. The exact count follows once the header is known.
  checkCount(file, 'rows', lines > 4 * LIMITS.datasetRows ? lines : rows - HEADER_ROWS);
  checkCount(file, 'values', cells + lines);
}

function parseCsv(text: string, delimiter: string, { sample = false } = {}): TableRow[] {
  const records: string[][] = parse(text, {
    delimiter,
    record_delimiter: '\n',
    relax_column_count: true,
    trim: true,
    // A sample may end inside a cell, or be read with the wrong delimiter.
    ...(sample && { relax_quotes: true, skip_records_with_error: true, to: 5 * HEADER_ROWS }),
  });
  const rows: TableRow[] = [];
  let line = 1;
  for (const cells of records) {
    if (cells.some(isFilled)) rows.push({ cells, line });
    line += cells.reduce((lines, cell) => lines + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), 1);
  }
  return rows;
}
