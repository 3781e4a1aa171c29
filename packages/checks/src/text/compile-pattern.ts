import { RE2JS } from 're2js';
import { composed, type Matching } from './compare.ts';
import { plainText, withoutInvisibles } from './typography.ts';

export interface Pattern {
  isIn(text: string): boolean;
  firstMatch(text: string): string | undefined;
  /** The first group of the first match that took part in it, or the whole match where there are no groups. */
  capture(text: string): string | undefined;
}

/** A range of character codes, as in a test for ASCII, asks which characters were really written. */
const CODE_RANGE = /-\\x|\[:ascii:\]|\[\^? -~/;
const ESCAPE = /\\(?:x\{([\da-f]+)\}|x([\da-f]{2})|(r)|.)/gi;

/** Unless `exact`, a text with no match is searched again with plain characters for those the pattern does not name. */
export function compilePattern(source: string, { ignoreCase, exact }: Matching): Pattern {
  const compiled = RE2JS.compile(composed(source), ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  const named = source.replace(ESCAPE, (_, long, short, cr) =>
    cr ? '\r' : (long ?? short) ? String.fromCodePoint(Number.parseInt(long ?? short, 16)) : '',
  );

  /** The spelling of the text that has a match, and the one with the same offsets to quote it from. */
  function spellingWithMatch(text: string): { searched: string; shown: string } | undefined {
    const written = composed(text);
    if (compiled.test(written)) return { searched: written, shown: written };
    const kept = CODE_RANGE.test(source) ? named + written.replaceAll('\r', '') : named;
    const plain = exact ? written : plainText(written, kept);
    if (plain === written || !compiled.test(plain)) return undefined;
    return { searched: plain, shown: withoutInvisibles(written, kept) };
  }

  function find(text: string, groups: number[]): string | undefined {
    const spelling = spellingWithMatch(text);
    const matcher = spelling && compiled.matcher(spelling.searched);
    if (!spelling || !matcher?.find()) return undefined;
    const group = groups.find((index) => matcher.start(index) >= 0);
    return group === undefined ? '' : spelling.shown.slice(matcher.start(group), matcher.end(group));
  }

  const groups = Array.from({ length: compiled.groupCount() }, (_, index) => index + 1);
  return {
    isIn: (text) => spellingWithMatch(text) !== undefined,
    firstMatch: (text) => find(text, [0]),
    capture: (text) => find(text, groups.length > 0 ? groups : [0]),
  };
}
