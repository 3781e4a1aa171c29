import { isObject } from '@evalq/core';
import { NotCarriedOver } from '../notes.ts';
import { Text } from '../templates/text.ts';
import type { Assertion } from './read-assertion.ts';

export type WrittenCheck = Record<string, unknown>;

const CONTAINS = /^(?<folds>i?)contains(?:-(?<rule>all|any))?$/;

/** A field of a list with commas: in double quotes, or up to the next comma. */
const LIST_FIELD = /"((?:\\.|""|[^"\\])*)"|[^,\s][^,]*/gs;

/**
 * What means the same in JavaScript and RE2. That leaves out `.`, `\s` and negated classes, which differ on line
 * ends, special spaces and emoji.
 */
const COMMON_PATTERN =
  /^(?:\\[dwbnt]|\\[!-/:-@[-`{-~]|\[(?!\^)(?:\\[dwnt]|\\[!-/:-@[-`{-~]|[ -Z^-~])+\]|\(\?:|\((?!\?)|\{\d+,?\d*\}|(?![\\.[\]({}])[ -~])+$/;

/** The assertion with its value in the one form that its type takes: a `Text`, a list of them, or data. */
export function withCheckedValue(assertion: Assertion): Assertion {
  const { type, value } = assertion;
  const refuse = (what: string) => new NotCarriedOver(`${type}, whose value is not ${what}`);
  const toText = (item: unknown) => (item instanceof Text ? item : new Text(String(item)));
  const isScalar = (item: unknown) =>
    item instanceof Text || (typeof item !== 'object' && item !== undefined);
  const { rule } = CONTAINS.exec(type)?.groups ?? {};

  if (rule) {
    const items = value instanceof Text ? splitList(value.value) : value;
    if (!Array.isArray(items) || items.length === 0 || !items.every(isScalar))
      throw refuse('a list of texts');
    return { ...assertion, value: items.map(toText) };
  }
  if (type === 'equals' && (isObject(value) || Array.isArray(value))) return assertion;
  if (/^(i?contains|equals|starts-with|regex|levenshtein)$/.test(type)) {
    if (!isScalar(value) || (type !== 'equals' && toText(value).value === '')) throw refuse('a text');
    if (type === 'regex' && !isPattern(toText(value).value)) throw refuse('a valid pattern');
    return { ...assertion, value: toText(value) };
  }
  if (type === 'word-count') {
    const count = value instanceof Text ? Number(value.value) : value;
    const { min, max } = isObject(count) ? count : { min: count, max: count };
    if (!Number.isFinite(min ?? max) || !Number.isFinite(max ?? min))
      throw refuse('a number, or min and max');
    return { ...assertion, value: { min, max } };
  }
  if (/^(javascript|python)$/.test(type) && !value) throw refuse('code');
  return assertion;
}

function splitList(text: string): string[] {
  return [...text.matchAll(LIST_FIELD)].map(
    ([whole, quoted]) => quoted?.replace(/\\(["\\])|"(")/g, '$1$2') ?? whole.trim(),
  );
}

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

/** One of evalq's own checks of text that gives the same verdict, if there is one. It needs no container. */
export function textCheck({ type, not, value, normalize }: Assertion): WrittenCheck | undefined {
  if (normalize) return undefined;
  const { folds, rule } = CONTAINS.exec(type)?.groups ?? {};
  if (folds !== undefined) return containsCheck([value].flat() as Text[], rule, not, folds === 'i');
  if (!(value instanceof Text)) return undefined;
  const kind = not ? 'not_regex' : 'regex';
  // evalq's `equals` trims the answer, and promptfoo's does not.
  if (type === 'equals') return { [kind]: value.toPattern('^', '$'), exact: true };
  if (type === 'starts-with') return { [kind]: value.toPattern('^'), exact: true };
  // RE2 counts to 1,000, and takes no repeat of a repeat.
  const isCommon = type === 'regex' && COMMON_PATTERN.test(value.value) && !/\d{3}.*\}/.test(value.value);
  return isCommon ? { [kind]: value.value, exact: true } : undefined;
}

function containsCheck(texts: Text[], rule: string | undefined, not: boolean, folds: boolean) {
  if (texts.some(({ value }) => value.trim() === '')) return undefined;
  // With `ignore_case`, `contains` takes ß for ss. A pattern does not, and nor does promptfoo.
  const asPattern = folds && texts.some(({ value }) => /ss|ß/i.test(value));
  const items = asPattern ? texts.map((text) => text.toPattern()) : texts;
  const kind = `${not ? 'not_' : ''}${asPattern ? 'regex' : 'contains'}`;
  const options = { ignore_case: folds || undefined, exact: true };
  if (!rule) return { [kind]: items[0], ...options };
  if (!not) return { [kind]: { [rule]: items }, ...options };
  return rule === 'any'
    ? { [kind]: items, ...options }
    : { any: items.map((item) => ({ [kind]: item })), ...options };
}

/** evalq's check of a JSON Schema, read as promptfoo reads one: as draft-07, and with no type implied. */
export function schemaCheck({ type, value }: Assertion): WrittenCheck {
  if (!isObject(value) || value instanceof Text)
    throw new NotCarriedOver(`${type}, whose value is no JSON Schema`);
  const types = type === 'is-json' ? ['object', 'array', 'string', 'number', 'boolean', 'null'] : 'object';
  if (type !== 'is-json' && (value.type ?? types) !== types)
    throw new NotCarriedOver('contains-json, which finds only objects, with a schema of another type');
  return { json: { schema: { $schema: 'http://json-schema.org/draft-07/schema#', type: types, ...value } } };
}
