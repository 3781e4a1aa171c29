/** The engine's streamed answers: one JSON value a line. Not readline, which throws a late error at nobody. */
export async function* jsonLines<T>(input: NodeJS.ReadableStream): AsyncGenerator<T> {
  let unfinished = '';
  for await (const chunk of input.setEncoding('utf8')) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) yield JSON.parse(line);
  }
}

/** A line of a pull's or a build's progress. Engines are dropping `error` for `errorDetail`. */
export interface Progress {
  id?: string;
  stream?: string;
  aux?: unknown;
  error?: string;
  errorDetail?: { message?: string };
}

export function errorOf({ errorDetail, error }: Progress): string | undefined {
  return errorDetail?.message ?? error;
}
