import { createReadStream } from 'node:fs';
import { refuseNewerFormat, type TrialRecord } from '@evalq/core';
import { type RecordV1, upgradeRecord } from '@evalq/core/format-1';

const NEWLINE = 0x0a;

/** A record's `key` is within this many bytes of the start of its line. */
const HEAD_BYTES = 8192;

/** A place in records.jsonl, between two lines. */
export interface Cursor {
  offset: number;
  line: number;
}

export const START: Cursor = { offset: 0, line: 0 };

interface Reading {
  from?: Cursor;
  /** Stop at the first line that ends after about this many bytes. */
  maxBytes?: number;
  /** Pass over, without parsing them, the lines whose key cannot end with this. */
  keyEnding?: string;
}

/** Hands over the whole lines of records.jsonl, in order and in format 2, and gives the place after the last. */
export async function readRecords(
  path: string,
  take: (record: TrialRecord) => void,
  { from = START, maxBytes = Number.POSITIVE_INFINITY, keyEnding }: Reading = {},
): Promise<Cursor> {
  const sought = keyEnding && JSON.stringify(keyEnding).slice(1);
  let { offset, line } = from;
  let unfinished: Buffer[] = [];
  const chunks: AsyncIterable<Buffer> = createReadStream(path, { start: offset, highWaterMark: 1 << 20 });
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      const bytes = unfinished.length > 0 ? Buffer.concat([...unfinished, last]) : last;
      line++;
      if (!sought || bytes.subarray(0, HEAD_BYTES).includes(sought)) {
        take(parseRecord(bytes, offset, `${path}:${line}`));
      }
      offset += bytes.length + 1;
      start = end + 1;
      unfinished = [];
    }
    if (offset - from.offset >= maxBytes) break;
    unfinished.push(chunk.subarray(start));
  }
  return { offset, line };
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
export function placeInRecords(hash: string): { offset: number; length: number } | undefined {
  const [, offset, length] = /^line:(\d+):(\d+)$/.exec(hash) ?? [];
  return offset === undefined ? undefined : { offset: Number(offset), length: Number(length) };
}
