import { existsSync } from 'node:fs';
import { extname } from 'node:path';
import { UsageError } from '@evalq/core';
import { LIMITS } from '../limits.ts';
import { type NamedPath, readText } from '../read-file.ts';
import { jsonLinesRows, jsonRows } from './json-rows.ts';
import { type Row, tooManyRows } from './row.ts';

type Format = (text: string, file: string, delimiter?: string) => Iterable<Row> | Promise<Iterable<Row>>;

const separatedBy =
  (usual: string): Format =>
  async (text, file, delimiter = usual) =>
    (await import('./csv-rows.ts')).csvRows(text, file, delimiter);

const FORMATS: Record<string, Format> = {
  '.jsonl': jsonLinesRows,
  '.ndjson': jsonLinesRows,
  '.json': jsonRows,
  '.csv': separatedBy(','),
  '.tsv': separatedBy('\t'),
};

export async function readDataset(file: NamedPath, delimiter: string | undefined): Promise<Row[]> {
  if (!existsSync(file.path)) {
    throw new UsageError(
      `the dataset ${file.name} does not exist; put it there, or name your copy with --dataset PATH`,
    );
  }
  const format = FORMATS[extname(file.path).toLowerCase()];
  if (!format) {
    throw new UsageError(
      `the dataset ${file.name} must end in ${Object.keys(FORMATS).join(', ')}; unpack, export or rename it`,
    );
  }
  const rows: Row[] = [];
  for (const row of await format(readText(file, LIMITS.datasetBytes), file.name, delimiter)) {
    if (rows.push(row) > LIMITS.datasetRows) throw tooManyRows(file.name);
  }
  if (rows.length === 0) throw new UsageError(`the dataset ${file.name} has no rows`);
  return rows;
}
