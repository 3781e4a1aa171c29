const LINK = /\bhttps?:\/\/[^\s)\]>]+/g;
/** `[1]`, `[1, 2]`, `[^1]`, `【1†source】` and a raised digit after a full stop, with the rest of a line that one opens. */
const CITATION =
  /^(?<entry>\[\^?\d{1,3}\]):? .+|(?<![[\\])\[\^?\d{1,3}(?: ?[-–,] ?\d{1,3}){0,20}\]|【\d[\d:]{0,20}†[^【】\n]{0,80}】|(?<=[.!?,])[⁰¹²³⁴-⁹]+/gm;
/** What stands before a bracket that holds the answer, as in "The answer is [18]". */
const INTRODUCTION = /(?:^|[\n:=#$({]|\b(?:is|are|be|equals?|gets?|gives?|answer))[ *`]*$/i;
export const BEFORE_CITATION = /(?:\b(?:sources?|references?|citations?|see)[\s:*]*|[\d.] ?\()$/i;
const CONTEXT = 40;

/** A text less its links, its citations, and the entries of its list of references: their digits are no answer. */
export function withoutCitations(text: string): string {
  const cited = new Set<string>();
  return text.replace(LINK, '').replace(CITATION, (found, entry: string | undefined, at: number, whole) => {
    const before = whole.slice(Math.max(0, at - CONTEXT), at);
    // A numbered step starts like an entry, but nothing has cited it.
    const isCitation = entry
      ? cited.has(entry) || BEFORE_CITATION.test(before)
      : !found.startsWith('[') || BEFORE_CITATION.test(before) || !INTRODUCTION.test(before);
    if (!isCitation) return found;
    for (const [number] of entry ? [] : found.matchAll(/\^?\d+/g)) cited.add(`[${number}]`);
    return ' ';
  });
}
