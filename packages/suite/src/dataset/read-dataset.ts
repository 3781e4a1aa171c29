import { existsSync } from 'node:fs';
import { extname } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { messageOf, UsageError } from '@evalq/core';
import { LIMITS } from '../limits.ts';
import { type NamedPath, readFile } from '../read-file.ts';
import { checkCount, checkUnpackedSize } from './check-size.ts';
import type { Format, ReadOptions } from './formats/format.ts';
import { jsonRows } from './formats/json.ts';
import type { Row } from './row.ts';

const FORMATS: Record<string, Format> = {
  '.jsonl': jsonRows,
  '.ndjson': jsonRows,
  '.json': jsonRows,
  '.csv': async (...args) => (await import('./formats/csv.ts')).csvRows(...args, ','),
  '.tsv': async (...args) => (await import('./formats/csv.ts')).csvRows(...args, '\t'),
  '.xlsx': async (...args) => (await import('./formats/xlsx.ts')).xlsxRows(...args),
  '.parquet': async (bytes, file) => (await import('./formats/parquet.ts')).parquetRows(bytes, file),
};

export const DATASET_ENDINGS = Object.keys(FORMATS);

export async function readDataset(file: NamedPath, options: ReadOptions = {}): Promise<Row[]> {
  if (!existsSync(file.path)) {
    throw new UsageError(
      `the dataset ${file.name} does not exist; put it there, or name your copy with --dataset PATH`,
    );
  }
  const unpackedPath = file.path.replace(/\.gz$/i, '');
  const format = FORMATS[extname(unpackedPath).toLowerCase()];
  if (!format) {
    throw new UsageError(
      `the dataset ${file.name} must end in ${DATASET_ENDINGS.join(', ')}, with or without .gz; unpack, export or rename it`,
    );
  }
  const { bytes } = readFile(file, LIMITS.datasetBytes);
  const content = unpackedPath === file.path ? bytes : gunzip(bytes, file.name);
  const rows: Row[] = [];
  for (const row of await format(content, file.name, options)) checkCount(file.name, 'rows', rows.push(row));
  if (rows.length === 0) throw new UsageError(`the dataset ${file.name} has no rows`);
  return rows;
}

function gunzip(bytes: Buffer, file: string): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.datasetBytes });
  } catch (error) {
    if (error instanceof RangeError) checkUnpackedSize(file, Number.POSITIVE_INFINITY);
    throw new UsageError(
      `${file} is not a whole gzip file (${messageOf(error)}); download it again, or drop .gz if it is already unpacked`,
    );
  }
}
