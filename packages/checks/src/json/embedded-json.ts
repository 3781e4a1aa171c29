import { parseJson } from './parse-json.ts';

/**
 * A bracket that data follows, unlike the brackets of prose. Python's and JavaScript's keys count, so that the
 * `[]` in `{'tags': []}` is not taken for a value of its own.
 */
const OPENING =
  /\{\s*(?:\}|(?:"(?:[^"\\\n]|\\.){0,200}"|'[^'\n]{0,200}'|\w{1,200})\s*:)|\[\s*(?:[-\d"'[\]{]|true\b|false\b|null\b)/g;

/** Prose, as in [0, 1). */
const INTERVAL = /^\[[^[\]{}"]*\)/;

/** Each unclosed bracket costs a pass over the rest of the text, and each span a parse. */
const MAX_UNCLOSED = 16;
const MAX_SPANS = 10_000;

export interface Embedded {
  value: unknown;
  source: string;
  index: number;
  /** It stands inside JSON that never closes, so it is probably a piece of a value that was cut off. */
  fragment: boolean;
}

/** The objects and arrays in a text, outermost only and in order, found in linear time. */
export function* embeddedJson(text: string, parse = parseJson): Generator<Embedded> {
  const opening = new RegExp(OPENING);
  let unclosed = 0;
  let fragment = false;
  for (let spans = 0; spans < MAX_SPANS && unclosed < MAX_UNCLOSED; spans++) {
    const found = opening.exec(text);
    if (!found) return;
    const end = closingOf(text, found.index);
    opening.lastIndex = end ?? found.index + 1;
    if (end === undefined) {
      unclosed++;
      fragment ||= !INTERVAL.test(text.slice(found.index, found.index + 40));
      continue;
    }
    const source = text.slice(found.index, end);
    const parsed = parse(source);
    if (parsed) yield { value: parsed.value, source, index: found.index, fragment };
  }
}

function closingOf(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return undefined;
}
