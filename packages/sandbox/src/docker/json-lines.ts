import { createInterface } from 'node:readline';

/** The engine's streamed answers: one JSON value a line. */
export async function* jsonLines<T>(input: NodeJS.ReadableStream): AsyncGenerator<T> {
  for await (const line of createInterface({ input })) if (line.trim()) yield JSON.parse(line);
}
