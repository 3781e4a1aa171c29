import { clip, quote } from '@evalq/core';

/** Each plain character, and the typographic ones that models write in its place. */
const TWINS = {
  "'": '\u2018\u2019\u201a\u201b\u02bc\u2032\uff07',
  '"': '\u201c\u201d\u201e\u201f\u2033\uff02',
  '-': '\u2010\u2011\u2012\u2013\u2014\u2015\u2212',
  ' ': '\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000',
};

const PLAIN = new Map(
  Object.entries(TWINS).flatMap(([plain, twins]) => [...twins].map((twin) => [twin, plain] as const)),
);
const TWIN = new RegExp(`[${[...PLAIN.keys()].join('')}]`, 'g');
const INVISIBLE_OR_ELLIPSIS = /\p{Default_Ignorable_Code_Point}|\r(?=\n)|…/gu;
const UNSEEN = /(?! )[\p{Default_Ignorable_Code_Point}\p{Z}\p{Cc}\u2010\u2011]/gu;

/** Drops invisible characters and the CR of CRLF, and spells out an ellipsis, except for those in `kept`. */
export function withoutInvisibles(text: string, kept = ''): string {
  const keep = new Set(kept);
  return text.replace(INVISIBLE_OR_ELLIPSIS, (found) =>
    keep.has(found) ? found : found === '…' ? '...' : '',
  );
}

/** Replaces each typographic twin that is not in `kept` by its plain character. The length stays the same. */
export function withPlainTwins(text: string, kept = ''): string {
  const keep = new Set(kept);
  return text.replace(TWIN, (twin) => (keep.has(twin) ? twin : (PLAIN.get(twin) ?? twin)));
}

export function plainText(text: string, kept = ''): string {
  return withPlainTwins(withoutInvisibles(text, kept), kept);
}

/** Whether a character of a check matches one of the answer: a plain one matches its twins, but not the reverse. */
export function matchesCharacter(wanted: string | undefined, given: string | undefined): boolean {
  return wanted === given || (wanted !== undefined && PLAIN.get(given ?? '') === wanted);
}

/** Quotes text for a check's detail, with escapes for the characters that a reader could not see or tell apart. */
export function show(text: string, limit = 160): string {
  return quote(clip(text, limit), limit).replace(UNSEEN, (found) => {
    const hex = (found.codePointAt(0) ?? 0).toString(16);
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, '0')}`;
  });
}
