import { matchesCharacter, withoutInvisibles, withPlainTwins } from './typography.ts';

/** Normalising sorts each run of combining marks, in time that grows with the square of its length. */
const ENDLESS_MARKS = /\P{M}\p{M}{64}|^\p{M}{64}/u;
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;

/** How a check compares text: its `ignore_case` and `exact`. */
export interface Matching {
  ignoreCase: boolean;
  exact: boolean;
}

/** One spelling of text that looks the same, such as é as one character or as two. */
export function composed(text: string): string {
  return BEYOND_LATIN_1.test(text) && !ENDLESS_MARKS.test(text) ? text.normalize() : text;
}

export function includes(text: string, sought: string, { ignoreCase, exact }: Matching): boolean {
  const wanted = comparable(sought, ignoreCase);
  if (comparable(text, ignoreCase).includes(wanted)) return true;
  if (exact) return false;
  const given = comparable(withoutInvisibles(text, sought), ignoreCase);
  const [plainGiven, plainWanted] = [withPlainTwins(given), withPlainTwins(wanted)];
  const twins = wanted.split('').flatMap((character, at) => (character === plainWanted[at] ? [] : at));
  for (let at = plainGiven.indexOf(plainWanted); at >= 0; at = plainGiven.indexOf(plainWanted, at + 1))
    if (twins.every((offset) => given[at + offset] === wanted[offset])) return true;
  return false;
}

/** Where two texts first differ, both trimmed and with CRLF read as LF; undefined where they are equal. */
export function firstDifference(
  expected: string,
  text: string,
  { ignoreCase, exact }: Matching,
): number | undefined {
  const tidy = (value: string) => comparable(value.trim().replaceAll('\r\n', '\n'), ignoreCase);
  const wanted = tidy(expected);
  if (wanted === tidy(text)) return undefined;
  const given = tidy(exact ? text : withoutInvisibles(text, expected));
  for (let at = 0; at < Math.max(wanted.length, given.length); at++)
    if (exact ? wanted[at] !== given[at] : !matchesCharacter(wanted[at], given[at])) return at;
  return undefined;
}

function comparable(text: string, ignoreCase: boolean): string {
  // Ends in upper case, where ß meets SS and both forms of sigma meet.
  return composed(ignoreCase ? text.toLowerCase().toUpperCase() : text);
}
