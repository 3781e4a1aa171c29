import { PLACEHOLDER, readCommandLine } from '@evalq/core';

/** Makes a value literal, or gives undefined for one that cannot be. As text: why no value can be, here. */
type Quoter = ((value: string) => string | undefined) | string;

const BY_SYNTAX: Record<string, (texts: readonly string[]) => Quoter[]> = {
  shell: shellQuoters,
  pattern: (texts) =>
    prefixes(texts).map((before) =>
      /\\Q(?![\s\S]*\\E)/.test(before.replaceAll('\\\\', ''))
        ? 'between \\Q and \\E; leave those out, since values are escaped anyway'
        : backslashed(before, /[\\^$.|?*+()[\]{}-]/g),
    ),
  glob: (texts) => prefixes(texts).map((before) => backslashed(before, /[\\*?[\]{}()!+@|,"^$]/g)),
  // A dataset may come from anywhere, and must not choose which of this machine's directories get packed.
  directory: (texts) =>
    prefixes(texts).map(
      () => (value) =>
        /^[/\\]|^[a-z]:|(^|[/\\])\.+($|[/\\])/i.test(value) || value === '' ? undefined : value,
    ),
};

/** One quoter for each gap between the fixed texts of a field; none where it is plain text. */
export function quotersFor(syntax: string | undefined, texts: readonly string[]): Quoter[] {
  return (syntax && BY_SYNTAX[syntax]?.(texts)) || [];
}

function prefixes(texts: readonly string[]): string[] {
  return texts.slice(1).map((_, index) => texts.slice(0, index + 1).join('x'));
}

function backslashed(before: string, special: RegExp): Quoter {
  if (before.replaceAll('\\\\', '').endsWith('\\')) return 'right after a backslash';
  return (value) => value.replace(special, '\\$&');
}

const quoted = (value: string) => `'${value.replaceAll("'", "'\\''")}'`;

const SHELL_QUOTERS = {
  unquoted: quoted,
  single: (value: string) => quoted(value).slice(1, -1),
  double: (value: string) => `"${quoted(value)}"`,
  comment: () => '',
};

/** For each gap in a POSIX shell command, the quoting that keeps a value one literal piece of text there, or why none can. */
function shellQuoters(texts: readonly string[]): Quoter[] {
  const line = texts.map((text) => text.replaceAll(PLACEHOLDER, ' ')).join(PLACEHOLDER);
  return readCommandLine(line).placeholders.map((quoting) =>
    typeof quoting === 'string'
      ? (value: string) => (value.includes('\0') ? undefined : SHELL_QUOTERS[quoting](value))
      : `${quoting.unsafe}; put the value in env and write "$NAME" in the command`,
  );
}
