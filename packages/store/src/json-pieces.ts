const PIECE_CHARACTERS = 1 << 18;

/** Indented JSON with one line for each of `cases`, in pieces: the whole can be longer than a string may be. */
export function* jsonPieces({ cases, ...head }: { cases: readonly unknown[] }): Generator<string> {
  let piece = `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "cases": [`;
  for (const [index, entry] of cases.entries()) {
    piece += `${index > 0 ? ',' : ''}\n    ${JSON.stringify(entry)}`;
    if (piece.length < PIECE_CHARACTERS) continue;
    yield piece;
    piece = '';
  }
  yield `${piece}\n  ]\n}\n`;
}
