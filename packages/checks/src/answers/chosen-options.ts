import { plainText } from '../text/typography.ts';
import { type Mention, mentionsIn, type Role } from './option-mentions.ts';

const CORRECTION =
  /\b(?:wait|actually|correction|mistake|reconsider|second thought|reflection|I meant?|I was wrong|that(?:'s| is) (?:wrong|not right))\b/i;
const OTHERS_HEADING =
  /\b(?:other (?:options|choices|answers)|the (?:others|rest)|why not|explanation|incorrect|wrong)\b/i;

/**
 * The options that an answer commits to, as capital letters: one, or none, or several where it hedges.
 * `letters` are those that can be options. `texts` are the options themselves, where they are known.
 * An answer that was cut may have named an option only to weigh it, so it must state its choice or open with it.
 */
export function chosenOptions(
  answer: string,
  letters: string,
  texts: readonly string[] = [],
  isCut = false,
): string[] {
  const text = withoutOptionTexts(withoutMarkup(answer), letters, texts);
  const mentions = mentionsIn(text, letters);
  const having = (role: Role) => mentions.filter((mention) => mention.role === role);
  const stated = (['final', 'answer', 'endorsed'] as const).map((role) =>
    sinceCorrection(having(role), text),
  );
  const named = having('named');
  const mayBeWeighing =
    isCut && /\p{L}/u.test(text.slice(0, named[0]?.start).replace(/^\W*(?:option|choice)\b/i, ''));
  const chosen = [...stated, mayBeWeighing ? [] : namedAsChoice(named, text)].find(
    (found) => found.length > 0,
  );
  if (!chosen) return optionsQuoted(text, letters, texts);
  const doubts = having('doubt').filter(({ start }) => start > (chosen.at(-1)?.start ?? 0));
  return [...new Set([...chosen, ...doubts].flatMap((mention) => mention.letters))];
}

/** Statements before a "wait, that's wrong" are withdrawn by those after it. */
function sinceCorrection(mentions: readonly Mention[], text: string): readonly Mention[] {
  const from = mentions.findLastIndex(
    ({ start }, index) => index > 0 && CORRECTION.test(text.slice(mentions[index - 1]?.end, start)),
  );
  return mentions.slice(Math.max(0, from));
}

/** An answer that opens with a letter has chosen it, unless it goes on to list others as its equals. */
function namedAsChoice(named: readonly Mention[], text: string): readonly Mention[] {
  const [first, ...others] = named;
  if (!first?.startsLine) return named;
  const listed = others.filter(({ startsLine }) => startsLine);
  const [next] = listed;
  if (!next) return [first];
  const between = text.slice(first.end, next.start);
  const repeatsFirst = listed.some(({ letters }) => letters[0] === first.letters[0]);
  return OTHERS_HEADING.test(between.replace(/.*/, '')) || (repeatsFirst && between.includes('\n\n'))
    ? [first]
    : [first, ...listed];
}

/** An answer with no letter may still be the text of an option. */
function optionsQuoted(text: string, letters: string, texts: readonly string[]): string[] {
  const core = (value: string) => value.trim().replace(/\.$/, '').toLowerCase();
  const stated = core(text).replace(/^(?:the )?(?:correct |final )?answer(?: is:?|:)\s*/, '');
  const index = texts.findIndex((option) => core(withoutMarkup(option)) === stated);
  return index < 0 ? [] : [letters.charAt(index)];
}

/** An option's own words, after its letter, say nothing about the choice: "D. A and B are both wrong". */
function withoutOptionTexts(text: string, letters: string, texts: readonly string[]): string {
  return texts.reduce((rest, option, index) => {
    const words = withoutMarkup(option)
      .trim()
      .replace(/\.$/, '')
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    const label = String.raw`\(?\b${letters[index]}(?:[).:,]{1,2} ?| - | \(| )${words}(?!\w)\)?`;
    return words ? rest.replace(new RegExp(label, 'g'), `(${letters[index]}) Text`) : rest;
  }, text);
}

function withoutMarkup(text: string): string {
  return plainText(text)
    .replace(/[（）：，Ａ-Ｚ]/g, (wide) => wide.normalize('NFKC'))
    .replace(/\\(?:text|math)[a-z]{0,4}\{([^{}]{0,200})\}/g, '$1')
    .replace(/\\boxed\{ ?([A-Z]) ?\}/g, '\\boxed{($1)}')
    .replace(
      /(\b(?:or|and)[ $]{1,3}|,[ $]{1,3}(?=\\boxed))?(?:\\boxed\{|<answer>)/g,
      (_, joiner) => joiner ?? ' answer: ',
    )
    .replace(/\*\*([A-Z])\*\*(?![).:])/g, '($1)')
    .replace(/\b([A-Z])\/(?=[A-Z]\b)/g, '$1 or ')
    .replace(/\\[()[\]]|<\/?\w{1,20}>|[*_`${}]/g, '')
    .replace(/[ \t]+/g, ' ')
    .trim();
}
