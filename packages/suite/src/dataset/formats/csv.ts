import { messageOf, UsageError } from '@evalq/core';
import { type Options, parse } from 'csv-parse/sync';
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

/** A sample may end inside a cell, or be read with the wrong delimiter. */
const SAMPLING = { relax_quotes: true, skip_records_with_error: true, to: 5 * HEADER_ROWS };

const VERBATIM = { trim: false, relax_quotes: true };

const PART_LINES = 2000;

export function csvRows(bytes: Buffer, file: string, options: ReadOptions, usual: string): Iterable<Row> {
  const saved = toText(bytes, file);
  const [sepLine = '', stated] = saved.slice(0, saved.indexOf('\n')).match(SEP_LINE) ?? [];
  const text = saved.slice(sepLine.length);
  const delimiter = options.delimiter ?? stated ?? chooseDelimiter(text, usual, options);
  const rows = parseInParts(text, file, delimiter, options.verbatim ? VERBATIM : {});
  return tableRows(rows, file, options, `A cell that holds ${JSON.stringify(delimiter)} needs double quotes`);
}

/** The one under which the header names the case's fields, or the first row has as many cells as `columns`. */
function chooseDelimiter(text: string, usual: string, options: ReadOptions): string {
  const candidates = [...new Set([usual, ...DELIMITERS])].map((delimiter) => {
    const rows = parseCsv(text.slice(0, SAMPLE_LENGTH), delimiter, 1, SAMPLING);
    const { index, named } = findHeader(rows, options);
    const width = rows[index]?.cells.length ?? 0;
    const fit = options.columns ? Number(width === options.columns.length) : named;
    return { delimiter, fit, splits: Number(width > 1 && !options.columns) };
  });
  return candidates.sort((a, b) => b.fit - a.fit || b.splits - a.splits)[0]?.delimiter ?? usual;
}

/**
 * The library builds an error, slowly, for each row that is not as wide as its first. Read in parts, a title
 * slows only one of them, and a bad row is refused before the rest are parsed.
 */
function* parseInParts(text: string, file: string, delimiter: string, options: Options): Generator<TableRow> {
  const parts = splitWithinLimits(text, file, delimiter);
  for (const [index, { start, line }] of parts.entries()) {
    try {
      yield* parseCsv(text.slice(start, parts[index + 1]?.start), delimiter, line, options);
    } catch (error) {
      const cause = messageOf(error).replace(/(?<=at line )\d+/, (within) =>
        String(line + Number(within) - 1),
      );
      throw new UsageError(
        `${file}: invalid CSV (${cause}). A cell that holds a quote must start and end with one, and double those inside`,
      );
    }
  }
}

/** Counts as it goes, because parsing a file that is over a limit would take minutes. */
function splitWithinLimits(text: string, file: string, delimiter: string): { start: number; line: number }[] {
  const parts = [{ start: 0, line: 1 }];
  const [quote, newline, space, separator] = Array.from(`"\n ${delimiter}`, (one) => one.charCodeAt(0));
  let [rows, records, cells, line] = [0, 0, 0, 1];
  let [quoted, filled] = [false, false];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === newline) line++;
    if (code === quote) quoted = !quoted;
    else if (quoted) filled = true;
    else if (code === separator) cells++;
    else if (code === newline) {
      if (++records % PART_LINES === 0) parts.push({ start: at + 1, line });
      if (filled) rows++;
      filled = false;
    } else if (code !== space) filled = true;
  }
  // A spreadsheet may add a million blank rows. The exact count follows once the header is known.
  checkCount(file, 'rows', records > 4 * LIMITS.datasetRows ? records : rows - HEADER_ROWS);
  checkCount(file, 'values', cells + records);
  return parts;
}

function parseCsv(text: string, delimiter: string, firstLine: number, options: Options = {}): TableRow[] {
  const records: string[][] = parse(text, {
    delimiter,
    record_delimiter: '\n',
    relax_column_count: true,
    trim: true,
    ...options,
  });
  const rows: TableRow[] = [];
  let line = firstLine;
  for (const cells of records) {
    if (cells.some(isFilled)) rows.push({ cells, line });
    line += cells.reduce((lines, cell) => lines + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), 1);
  }
  return rows;
}
