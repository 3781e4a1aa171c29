type Line = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino that the services use, so that `evalq run` can do without it. */
export interface Log {
  info: Line;
  warn: Line;
  error: Line;
}
