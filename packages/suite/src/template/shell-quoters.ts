import { PLACEHOLDER, readCommandLine } from '@evalq/core';

const quoted = (value: string) => `'${value.replaceAll("'", "'\\''")}'`;

const QUOTERS = {
  unquoted: quoted,
  single: (value: string) => quoted(value).slice(1, -1),
  double: (value: string) => `"${quoted(value)}"`,
  comment: () => '',
};

/** For each gap in a POSIX shell command, the quoting that keeps a value one literal piece of text there, or why none can. */
export function shellQuoters(texts: readonly string[]) {
  const line = texts.map((text) => text.replaceAll(PLACEHOLDER, ' ')).join(PLACEHOLDER);
  return readCommandLine(line).placeholders.map((quoting) =>
    typeof quoting === 'string'
      ? (value: string) => (value.includes('\0') ? undefined : QUOTERS[quoting](value))
      : `${quoting.unsafe}; put the value in env and write "$NAME" in the command`,
  );
}
