import { open } from 'node:fs/promises';

const NEWLINE = 0x0a;

/** Reads start small, since many readers want only the top of a file. */
const FIRST_READ_BYTES = 1 << 15;
const READ_BYTES = 1 << 19;

/** A place in a file, between two lines. */
export interface Cursor {
  offset: number;
  line: number;
}

export const START: Cursor = { offset: 0, line: 0 };

export interface LineRange {
  from?: Cursor;
  /** Stop at the first line that ends after this many bytes. */
  maxBytes?: number;
}

/**
 * Hands `take` each whole line with its offset and its number from 1, until `take` gives `'stop'`. The bytes are
 * valid only during that call. Gives the place after the last line that was handed over.
 */
export async function readLines(
  path: string,
  take: (bytes: Buffer, offset: number, line: number) => unknown,
  { from = START, maxBytes = Number.POSITIVE_INFINITY }: LineRange = {},
): Promise<Cursor> {
  let { offset, line } = from;
  let buffer = Buffer.allocUnsafe(FIRST_READ_BYTES);
  const file = await open(path, 'r');
  try {
    for (;;) {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, offset);
      const chunk = buffer.subarray(0, bytesRead);
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        const isLast = take(chunk.subarray(start, end), offset, ++line) === 'stop';
        offset += end + 1 - start;
        start = end + 1;
        if (isLast || offset - from.offset >= maxBytes) return { offset, line };
      }
      if (bytesRead < buffer.length) return { offset, line };
      if (start === 0 || buffer.length < READ_BYTES) buffer = Buffer.allocUnsafe(buffer.length * 4);
    }
  } finally {
    await file.close();
  }
}
