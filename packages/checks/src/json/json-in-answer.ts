import { BEFORE_CITATION } from '../answers/citations.ts';
import { pickCode } from '../text/code-blocks.ts';
import { type Embedded, embeddedJson } from './embedded-json.ts';
import { parseJson } from './parse-json.ts';

/** Prose has these too: the citation [1], the interval [0.5, 1], the index x[0], the check box [ ]. */
const NUMBERS_IN_BRACKETS = /^\[[-\d\s.,]*\]$/;
const INTRODUCTION = /(?:[:=]|\b(?:is|are|be|returns?|gives?|get))[\s*`]*$/i;
const CONTEXT = 40;

/** The whole answer if that is JSON, else its first fenced block, else the first object or array in its prose. */
export function jsonInAnswer(answer: string, wantsArray: boolean): { value: unknown } | undefined {
  const whole = parseJson(answer.trim()) ?? parseJson(pickCode(answer, 'first') ?? '');
  if (whole) return whole;
  let numbers: Embedded | undefined;
  for (const found of embeddedJson(answer)) {
    if (found.fragment) return wantsArray ? numbers : undefined;
    if (!NUMBERS_IN_BRACKETS.test(found.source)) return wantsArray && numbers ? numbers : found;
    if (!numbers && isOfferedAsData(found, answer, wantsArray)) numbers = found;
  }
  return numbers;
}

function isOfferedAsData({ source, index }: Embedded, answer: string, wantsArray: boolean): boolean {
  const before = answer.slice(Math.max(0, index - CONTEXT), index);
  const after = answer.slice(index + source.length, index + source.length + CONTEXT);
  if (!wantsArray && BEFORE_CITATION.test(before)) return false;
  if (/(^|\n)[ \t`]*$/.test(before) && /^[ \t\r`]*(\n|$)/.test(after)) return true;
  const isLikeCitation = /^\[\d+\]$/.test(source);
  if (INTRODUCTION.test(before)) return wantsArray || !isLikeCitation;
  return wantsArray && source.includes(',') && !/(\w|\b(see|to|in) )$/i.test(before);
}
