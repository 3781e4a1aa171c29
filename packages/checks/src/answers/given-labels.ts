import { composed } from '../text/compare.ts';
import { plainText } from '../text/typography.ts';

/** A short heading before a label, as in "Sentiment:" or "The final answer is:". */
const HEADING = /^[^:]{1,40}:/;
const OPENING_MARKS = /^[\s*`"'#>([{]+/;
const CLOSING_MARKS = /[\s*`"'.!)\]}。]+$/;
const NEGATION =
  /(?:\b(?:not|no|non|never|neither|nor|nothing|than)|n't)(?: (?:an?|the|very|really|quite|at all|about))*[\s*`"'-]*$/;
/** A longer line is prose, whatever decorates it. */
const LONGEST_LINE = 400;

/** One spelling of a label: case, typography and `_` for a space make no difference. */
export function labelKey(text: string): string {
  return composed(plainText(text))
    .toLowerCase()
    .replace(/[_\s]+/g, ' ')
    .trim();
}

/**
 * The labels that an answer gives, in the order of `labels`. Lines that hold only a label decide. Without such a
 * line, every label counts that the text names as whole words and does not deny. An answer that was cut may
 * have named a label only to weigh it, so its prose counts only if it opens with one.
 */
export function givenLabels(answer: string, labels: readonly string[], isCut: boolean): string[] {
  const keys = labels.map(labelKey);
  const alone = answer.split('\n').flatMap((line) => {
    if (line.length > LONGEST_LINE) return [];
    const whole = labelKey(line);
    const readings = [whole, whole.replace(HEADING, '')].flatMap((part) => [
      part,
      part.replace(OPENING_MARKS, '').replace(CLOSING_MARKS, ''),
    ]);
    return readings.find((reading) => keys.includes(reading)) ?? [];
  });
  const prose = labelKey(answer);
  const named = alone.length > 0 ? [] : mentions(prose, keys);
  const opensWith = (key = '') =>
    [prose, prose.replace(HEADING, '')].some((text) => text.replace(OPENING_MARKS, '').startsWith(key));
  const given = new Set(alone.length > 0 ? alone : isCut && !opensWith(named[0]) ? [] : named);
  return labels.filter((_, index) => given.has(keys[index] ?? ''));
}

function mentions(text: string, keys: readonly string[]): string[] {
  // Longest first, so that "not spam" is not read as "spam". In prose, "a" and "i" are words and no labels.
  const choices = keys
    .filter((key) => key !== 'a' && key !== 'i')
    .sort((a, b) => b.length - a.length)
    .map((key) => key.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'));
  if (choices.length === 0) return [];
  const pattern = new RegExp(
    `(?<![\\p{L}\\p{N}]|[\\p{L}\\p{N}][-.']|-(?=\\d))(?:${choices.join('|')})(?![\\p{L}\\p{N}+#]|[-.][\\p{L}\\p{N}])`,
    'gu',
  );
  return [...text.matchAll(pattern)]
    .filter(({ index }) => !NEGATION.test(text.slice(Math.max(0, index - 30), index)))
    .map(([key]) => key);
}
