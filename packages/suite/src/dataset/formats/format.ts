import type { Row } from '../row.ts';

export interface ReadOptions {
  delimiter?: string;
  /** The names of the columns, for a table that has no header. */
  columns?: string[];
  sheet?: string;
  /** Spaces around a CSV cell are part of it, and so is a quote inside a cell that starts with none. */
  verbatim?: boolean;
  /** The fields that the case uses. A table's header is the row that names them. */
  usedFields?: readonly string[];
}

/** `file` is the name for messages. */
export type Format = (
  bytes: Buffer,
  file: string,
  options: ReadOptions,
) => Iterable<Row> | Promise<Iterable<Row>>;
