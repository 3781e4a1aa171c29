import { plainText } from '../text/typography.ts';
import { withoutCitations } from './citations.ts';
import { add, isEqual, multiply, type Rational, rationalOf } from './rational.ts';

export interface FoundNumber {
  /** As written, less its markup. */
  text: string;
  /** Undefined for what has no exact value, such as 1/0 or √2. */
  value: Rational | undefined;
  /** A different number that the text offers beside it, as in "17 or 18". */
  alternative?: string;
  boxed?: true;
}

const DIGITS = String.raw`(?:\d{1,3}(?:(?:,\d\d){0,9}(?:,\d{3}){1,99}|(?: \d{3}){1,99})(?![\d/])|\d+)`;
const DECIMAL = String.raw`(?:${DIGITS}(?:\.\d+)?|(?<![\w.])\.\d+)`;

const NUMBER = new RegExp(
  [
    // Digits that belong to a name or a unit, as in CO2, x_1 and m^2, are matched first and passed over. USD18 is a number.
    String.raw`(?<name>(?<=[A-Za-z])(?<!USD|EUR|GBP|INR|Rs|\dx)(?:\^-?|_)?\d+)|`,
    // A hyphen after a word or a number is no minus sign.
    String.raw`(?<minus>(?<![\w)%-])-\p{Sc}?|\b(?:[Nn]egative|(?<!\d )[Mm]inus) )?`,
    String.raw`(?:(?<whole>\d+) (?=\d{1,3}/\d))?`,
    `(?<amount>${DECIMAL})`,
    String.raw`(?:[eE](?<exponent>[-+]?\d+)| ?[x×*·] ?10\^(?<tens>[-+]?\d+)|\^(?<power>-?\d+)| ?/ ?(?<divisor>${DECIMAL}))?`,
    String.raw`(?: (?<scale>[Tt]housand|[MmBb]illion|[Tt]rillion)\b)?`,
  ].join(''),
  'gu',
);

const SCALES: Record<string, number> = { thousand: 3, million: 6, billion: 9, trillion: 12 };
const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';
/** Before a number, these make it a part of another: √2, π/2. */
const ROOT_OR_PI = /(?:√[ (]*|π(?: ?\/ ?)?)$/;
const OR =
  /^(?<unit> ?[\p{L}%]{0,20})[ ,($]{1,3}(?:and\/)?or,? (?:(?:maybe|perhaps|possibly|about),? )?\p{Sc}? ?$/iu;

/** The last number of a text, or of its last `\boxed{}` that has one. */
export function lastNumber(text: string): FoundNumber | undefined {
  const box = lastBox(text);
  const inBox = box && lastIn(withoutMarkup(box.content));
  if (!inBox) return lastIn(withoutMarkup(withoutCitations(text)));
  const upToBox = lastIn(withoutMarkup(text.slice(0, box.end)));
  return { ...inBox, boxed: true, alternative: inBox.alternative ?? upToBox?.alternative };
}

function lastIn(text: string): FoundNumber | undefined {
  let previous: RegExpExecArray | undefined;
  let last: RegExpExecArray | undefined;
  for (const match of text.matchAll(NUMBER)) if (!match.groups?.name) [previous, last] = [last, match];
  if (!last) return undefined;
  const before = ROOT_OR_PI.exec(text.slice(Math.max(0, last.index - 4), last.index))?.[0] ?? '';
  const after = /^ ?[√π]/.exec(text.slice(endOf(last), endOf(last) + 2))?.[0] ?? '';
  if (before || after) return { text: before + last[0] + after, value: undefined };
  const value = numberOf(last);
  const other = previous && isOfferedWith(previous, last, text) ? numberOf(previous) : undefined;
  // "0.5, or 50%" is one answer.
  const isSame = (a: Rational, b: Rational) =>
    isEqual(a, b) || (text[endOf(last)] === '%' && isEqual(multiply(a, [100n, 1n]), b));
  return {
    text: last[0],
    value,
    ...(value && other && !isSame(other, value) && { alternative: previous?.[0] }),
  };
}

function isOfferedWith(first: RegExpExecArray, second: RegExpExecArray, text: string): boolean {
  const between = text.slice(endOf(first), second.index);
  if (/^ and \p{Sc}?$/u.test(between))
    return /between \p{Sc}?$/iu.test(text.slice(Math.max(0, first.index - 10), first.index));
  // With two units, as in "90 minutes or 1.5 hours", the second number restates the first.
  const unit = OR.exec(between)?.groups?.unit;
  return unit !== undefined && text.startsWith(unit.trimEnd(), endOf(second));
}

function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}

function numberOf({ groups = {} }: RegExpExecArray): Rational | undefined {
  const { minus, whole = '0', amount = '', exponent, tens, power = '1', divisor = '1', scale = '' } = groups;
  const read = (digits: string, shift = 0) => rationalOf(`${digits.replace(/[, ]/g, '')}e${shift}`);
  const base = read(amount, Number(exponent ?? tens ?? 0));
  const [units, under] = [read(whole), read(divisor)];
  if (!base || !units || !under || Math.abs(Number(power)) * amount.length > 2000) return undefined;
  const times = BigInt(Math.abs(Number(power)));
  const [top, bottom] = power.startsWith('-') ? [base[1], base[0]] : base;
  const part = multiply([top ** times, bottom ** times], [under[1], under[0]]);
  const factor = (minus ? -1n : 1n) * 10n ** BigInt(SCALES[scale.toLowerCase()] ?? 0);
  return part[1] === 0n ? undefined : multiply(add(units, part), [factor, 1n]);
}

function lastBox(text: string): { content: string; end: number } | undefined {
  const start = text.lastIndexOf('\\boxed{');
  if (start < 0) return undefined;
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return { content: text.slice(start, at), end: at };
  }
  return undefined;
}

/** Rewrites Markdown, LaTeX and Unicode's spellings of numbers as plain ones. */
function withoutMarkup(text: string): string {
  return plainText(text, '—')
    .replace(
      /[⁰¹²³⁴-⁹⁻]+/g,
      (raised) =>
        `^${[...raised].map((digit) => (digit === '⁻' ? '-' : SUPERSCRIPTS.indexOf(digit))).join('')}`,
    )
    .replace(/[¼-¾⅐-⅞]/g, (fraction) => ` ${fraction.normalize('NFKC')}`)
    .replace(/[０-９．]/g, (wide) => wide.normalize('NFKC'))
    .replaceAll('⁄', '/')
    .replace(/\{,\}|,\\!|(?<=\d)\\,(?=\d)/g, ',')
    .replace(
      /(-?)\\[dt]?frac(?:\{(-?)([\d.,]{1,99})\}|(\d))(?:\{([\d.,]{1,99})\}|(\d))/g,
      (_, outer, inner, a, b, c, d) =>
        ` ${outer === inner || !(outer || inner) ? '' : '-'}${a ?? b}/${c ?? d}`,
    )
    .replace(/\\(?:times|cdot)\b/g, '×')
    .replace(/\\sqrt(?![a-z])(?:\[\d\])?/g, '√')
    .replace(/\\pi(?![a-z])/g, 'π')
    .replace(/\\[A-Za-z]+|\\[ ,;!()[\]]/g, ' ')
    .replace(/\*\*|[\\{}`]/g, '')
    .replace(/ {2,}/g, ' ');
}
