import { formatCount, UsageError } from '@evalq/core';
import { LIMITS } from '../limits.ts';
import { suggest } from '../nearest.ts';
import type { Place } from '../problems.ts';

export interface Row extends Place {
  /** From 1, blank rows not counted. */
  number: number;
  fields: Record<string, unknown>;
  /** In a table. */
  headerLine?: number;
}

/** The key of an object that stands for a JSON number which JavaScript would respell or round. */
export const TYPED_NUMBER = '\0number';

const TYPED_NUMBER_JSON = /\{"\\u0000number":"([^"]*)"\}/g;

/** A field by its name, else by a path such as `answers.0.text`; undefined where the row has none. */
export function fieldOf({ fields }: Row, name: string): unknown {
  if (Object.hasOwn(fields, name)) return fields[name];
  return name
    .split('.')
    .reduce<unknown>(
      (parent, key) => (hasFields(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
      fields,
    );
}

/** The end of a message about a field that a row lacks. A title above a table is taken for its header. */
export function suggestField(name: string, { fields, headerLine }: Row): string {
  const nearest = suggest(name, Object.keys(fields));
  return headerLine && !nearest.endsWith('?')
    ? `${nearest}; the first row, on line ${headerLine}, must name the columns`
    : nearest;
}

export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value === null || value === undefined) return '';
  return JSON.stringify(value).replace(TYPED_NUMBER_JSON, '$1');
}

export function isBlank(value: unknown): boolean {
  return hasFields(value) ? Object.keys(value).length === 0 : textOf(value).trim() === '';
}

/** An object or a list. */
function hasFields(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

export function tooManyRows(file: string): UsageError {
  return new UsageError(
    `${file} has more than the limit of ${formatCount(LIMITS.datasetRows)} rows; split it`,
  );
}
