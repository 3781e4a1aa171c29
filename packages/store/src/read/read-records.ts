import { refuseNewerFormat, type TrialRecord } from '@evalq/core';
import { type RecordV1, upgradeRecord } from '@evalq/core/format-1';
import { type Cursor, type LineRange, readLines } from './read-lines.ts';

/** A record's `key` is within this many bytes of the start of its line. */
const HEAD_BYTES = 8192;

/** Of a line in its file, in bytes. */
export interface Place {
  offset: number;
  length: number;
}

interface Reading extends LineRange {
  /** Pass over, without parsing them, the lines whose key cannot end with this. */
  keyEnding?: string;
}

/** Hands over the whole lines of records.jsonl, in order and in format 2, and gives the place after the last. */
export function readRecords(
  path: string,
  take: (record: TrialRecord, place: Place) => void,
  { keyEnding, ...range }: Reading = {},
): Promise<Cursor> {
  const sought = keyEnding && JSON.stringify(keyEnding).slice(1);
  const takeLine = (bytes: Buffer, offset: number, line: number) => {
    if (sought && !bytes.subarray(0, HEAD_BYTES).includes(sought)) return;
    take(parseRecord(bytes, offset, `${path}:${line}`), { offset, length: bytes.length });
  };
  return readLines(path, takeLine, range);
}

function parseRecord(bytes: Buffer, offset: number, where: string): TrialRecord {
  let record: TrialRecord | RecordV1 | undefined;
  try {
    record = JSON.parse(bytes.toString());
  } catch {}
  if (typeof record?.schema !== 'number') {
    throw new Error(`${where} is not a record. Restore the file, or delete that line and resume the run.`);
  }
  refuseNewerFormat(record, where);
  if (record.schema !== 1) return record;
  const contents = record.transcript && { evidence: `line:${offset}:${bytes.length}` };
  return { ...upgradeRecord(record), contents };
}

/** A record of format 1 holds its own evidence, so its place in records.jsonl stands in for a hash. */
export function placeInRecords(hash: string): Place | undefined {
  const [, offset, length] = /^line:(\d+):(\d+)$/.exec(hash) ?? [];
  return offset === undefined ? undefined : { offset: Number(offset), length: Number(length) };
}
