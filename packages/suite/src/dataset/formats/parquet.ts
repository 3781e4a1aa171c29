import { messageOf, UsageError } from '@evalq/core';
import { type Compressors, type FileMetaData, parquetMetadata, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { checkCount, checkUnpackedSize } from '../check-size.ts';
import { dateText, type Row, rowNumber } from '../row.ts';

/** Parquet has no lines, so messages name a row by its number. */
export async function parquetRows(bytes: Buffer, file: string): Promise<Row[]> {
  try {
    const { buffer } = new Uint8Array(bytes);
    const metadata = parquetMetadata(buffer);
    checkStatedSize(metadata, file);
    const records = await parquetReadObjects({ file: buffer, metadata, compressors: limitedCodecs(file) });
    return records.map((record, index) => ({
      file,
      line: index + 1,
      number: index + 1,
      fields: toFields(record),
    }));
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `${file} cannot be read as Parquet (${messageOf(error)}); download or export it again`,
    );
  }
}

function checkStatedSize({ row_groups: groups }: FileMetaData, file: string): void {
  const sum = (counts: (bigint | undefined)[]) => counts.reduce((total, one) => total + Number(one ?? 0), 0);
  const chunks = groups.flatMap(({ columns }) => columns.map((column) => column.meta_data));
  checkCount(file, 'rows', sum(groups.map((group) => group.num_rows)));
  checkCount(file, 'values', sum(chunks.map((chunk) => chunk?.num_values)));
  checkUnpackedSize(file, sum(chunks.map((chunk) => chunk?.total_uncompressed_size)));
}

/** Pages state their own sizes, which need not agree with the footer's. */
function limitedCodecs(file: string): Compressors {
  let unpacked = 0;
  return Object.fromEntries(
    Object.entries(compressors).map(([codec, decompress]) => [
      codec,
      (input: Uint8Array, length: number) => {
        unpacked += length;
        checkUnpackedSize(file, unpacked);
        return decompress(input, length);
      },
    ]),
  );
}

function toFields(record: object): Row['fields'] {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, toValue(value)]));
}

function toValue(value: unknown): unknown {
  if (value === undefined || value === null || Number.isNaN(value)) return null;
  if (typeof value === 'bigint') return rowNumber(String(value));
  if (typeof value === 'number') return Number.isFinite(value) ? asWritten(value) : String(value);
  if (typeof value !== 'object') return value;
  if (value instanceof Date) return dateText(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return Array.isArray(value) ? value.map(toValue) : toFields(value);
}

/** A 32-bit 0.1 is read as 0.10000000149011612. */
function asWritten(value: number): number {
  if (Number.isInteger(value)) return value;
  const short = Number(value.toPrecision(7));
  return Math.fround(short) === value ? short : value;
}
