import type { Row } from '../row.ts';

export interface ReadOptions {
  delimiter?: string;
  /** The names of the columns, for a table that has no header. */
  columns?: string[];
  sheet?: string;
  /** The fields that the case uses. A table's header is the row that names them. */
  usedFields?: readonly string[];
}

/** `file` is the name for messages. */
export type Format = (
  bytes: Buffer,
  file: string,
  options: ReadOptions,
) => Iterable<Row> | Promise<Iterable<Row>>;
