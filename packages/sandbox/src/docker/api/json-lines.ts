/** The engine's streamed answers: one JSON value a line. Not readline, which throws a late error at nobody. */
export async function* jsonLines<T>(input: NodeJS.ReadableStream): AsyncGenerator<T> {
  let unfinished = '';
  for await (const chunk of input.setEncoding('utf8')) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) yield JSON.parse(line);
  }
}
