/** At most `limit` characters of the start, with an ellipsis where text was dropped. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** At most `limit` characters of the end, where a failing program usually says why. */
export function tail(text: string, limit: number): string {
  return text.length <= limit ? text : `…${text.slice(1 - limit).replace(/^[\udc00-\udfff]/, '')}`;
}

/** Room for the note in an excerpt, so that an excerpt is never cut again to the same limit. */
const NOTE_CHARS = 40;

/** The start and the end, about `limit` characters in all, and how much lay between. */
export function excerpt(text: string, limit: number): string {
  if (text.length <= limit + NOTE_CHARS) return text;
  const half = Math.floor(limit / 2);
  const start = text.slice(0, half).replace(/[\ud800-\udbff]$/, '');
  const end = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, '');
  return `${start}\n[${plural(text.length - start.length - end.length, 'character')} left out]\n${end}`;
}

/** Shows control and direction characters as escapes, so that foreign text cannot drive a terminal. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** `printable`, and free of the commands that GitHub Actions, Azure Pipelines and TeamCity obey anywhere in a job's log. */
export function loggable(text: string): string {
  return printable(text).replace(/##(vso|teamcity)?\[/g, '##$1\\[');
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly string[], limit = 5): string {
  const rest = items.length - limit;
  return items.slice(0, limit).join(', ') + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}

/** Foreign text inside a message: short, on one line, and with its ends marked. */
export function quote(text: string, limit = 160): string {
  return JSON.stringify(clip(text, limit));
}

/** The length to which the longest texts must shrink for all to fit in `total`; infinite where they already do. */
export function fairLimit(lengths: readonly number[], total: number): number {
  let room = total;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return share;
    room -= length;
  }
  return Number.POSITIVE_INFINITY;
}
