import { messageOf, plural, UsageError } from '@evalq/core';
import { parse } from 'csv-parse/sync';
import { LIMITS } from '../limits.ts';
import { type Row, tooManyRows } from './row.ts';

const DELIMITERS = { ',': 'commas', ';': 'semicolons', '\t': 'tabs', '|': 'bars' };

export function* csvRows(text: string, file: string, delimiter: string): Generator<Row> {
  refuseOtherDelimiter(text, file, delimiter);
  const records = nonBlankRecords(text, file, delimiter);
  const { value: header } = records.next();
  if (!header) return;
  const names = header.cells;
  const repeated = names.find((name, index) => name !== '' && names.indexOf(name) < index);
  if (repeated)
    throw new UsageError(`${file}:${header.line}: duplicate column "${repeated}" in the header; rename one`);
  let number = 0;
  for (const { cells, line } of records) {
    if (cells.length < names.length || cells.slice(names.length).some(isFilled)) {
      throw new UsageError(
        `${file}:${line}: this row has ${plural(cells.length, 'cell')} and the header on line ${header.line} has ${names.length}. ` +
          `The first row must name the columns, and a cell that holds ${JSON.stringify(delimiter)} needs double quotes`,
      );
    }
    if (cells.every((cell, index) => cell === names[index])) {
      throw new UsageError(`${file}:${line}: the header is repeated here; remove this row`);
    }
    const named = names.flatMap((name, index) => (name ? [[name, cells[index]]] : []));
    yield { file, line, number: ++number, fields: Object.fromEntries(named), headerLine: header.line };
  }
}

function isFilled(cell: string): boolean {
  return cell.trim() !== '';
}

function refuseOtherDelimiter(text: string, file: string, delimiter: string): void {
  const header = /^.*\S.*$/m.exec(text)?.[0].replace(/"[^"]*"/g, '') ?? '';
  if (header.startsWith('sep='))
    throw new UsageError(`${file}: remove the line "${header}", and set dataset.delimiter`);
  const other = Object.entries(DELIMITERS).find(([character]) => header.includes(character));
  if (other && !header.includes(delimiter)) {
    throw new UsageError(
      `${file} separates its columns with ${other[1]}; add delimiter: ${JSON.stringify(other[0])} under dataset`,
    );
  }
}

function* nonBlankRecords(
  text: string,
  file: string,
  delimiter: string,
): Generator<{ cells: string[]; line: number }, undefined> {
  let line = 1;
  for (const cells of parseCsv(text, file, delimiter)) {
    if (cells.some(isFilled)) yield { cells, line };
    line += cells.reduce((lines, cell) => lines + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), 1);
  }
}

function parseCsv(text: string, file: string, delimiter: string): string[][] {
  try {
    // Room for the header and for blank rows; the caller counts the real ones against the limit.
    const records = parse(text, {
      delimiter,
      record_delimiter: '\n',
      relax_column_count: true,
      trim: true,
      to: 4 * LIMITS.datasetRows,
    });
    if (records.length < 4 * LIMITS.datasetRows) return records;
  } catch (error) {
    throw new UsageError(
      `${file}: invalid CSV (${messageOf(error)}). A cell that holds a quote must start and end with one, and double those inside`,
    );
  }
  throw tooManyRows(file);
}
