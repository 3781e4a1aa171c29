import { checkSchema } from '@evalq/checks/schema';
import { messageOf } from '@evalq/core';
import { pattern } from '@evalq/core/fields';
import { z } from 'zod';
import { fieldOf, isBlank, type Row } from '../dataset/row.ts';
import { suggest } from '../nearest.ts';
import type { Place } from '../problems.ts';
import { notText } from '../read-file.ts';
import { compileTemplate, soleField, TemplateError } from '../template/compile-template.ts';
import { type Expectation, expectationFor, isText, type Schema } from './expectation.ts';
import { filterEntries, isNull, type MapNode, type Node, type ScalarNode } from './node.ts';

/**
 * The value to give a schema. Where it depends on a dataset's row it is a function of that row, so the
 * walk over file and schema happens once however many rows there are.
 */
export type Draft = unknown;

/** What a check comes to in a row where its `when` field is empty. */
export const DROPPED = Symbol('dropped');

export interface Scope {
  report(place: Place, message: string): void;
  /** Whether `{{ field }}` is filled in. */
  templated: boolean;
  inCheck?: boolean;
  /** Whether an empty value of this field could make a check pass for free. */
  needsCell?: (field: string) => boolean;
}

export function fill(draft: Draft, row: Row | undefined): unknown {
  return typeof draft === 'function' ? draft(row) : draft;
}

export function draftOf(node: Node, schema: Schema, scope: Scope): Draft {
  const expected = expectationFor(node, schema);
  if (node.kind === 'scalar') return draftScalar(node, expected, scope);
  if (node.kind === 'list') {
    const element = expected.schema instanceof z.ZodArray ? expected.schema.element : ANYTHING;
    const items = node.items.map((item) => draftOf(item, element, scope));
    return combine(items, (values) => unlessAllDropped(values));
  }
  if (!(expected.schema instanceof z.ZodObject) || expected.schema.def.catchall instanceof z.ZodUnknown)
    return draftRecord(node, expected.schema, scope);
  const { shape } = expected.schema;
  return isCheck(node, shape) ? draftCheck(node, shape, scope) : draftObject(node, shape, scope);
}

const ANYTHING = z.unknown();

/** Reports the keys that a shape lacks, and gives the others, less those left without a value. */
export function knownEntries(
  node: MapNode,
  shape: z.core.$ZodShape,
  scope: Scope,
): [key: string, value: Node, schema: Schema][] {
  return [...node.entries].flatMap(([name, { key, value }]): [string, Node, Schema][] => {
    const schema = Object.hasOwn(shape, name) ? shape[name] : undefined;
    if (!schema) {
      const known = [...Object.keys(shape), ...(isCheck(node, shape) ? ['when'] : [])];
      scope.report(key, `unknown key "${name}"; ${suggest(name, known)}`);
    } else if (!isNull(value)) return [[name, value, schema]];
    else if (scope.inCheck || expectationFor(value, schema).needsValue) {
      scope.report(key, `${name} has no value; give it one, in quotes if it is null or starts with #`);
    }
    return [];
  });
}

function combine(parts: Draft[], build: (values: unknown[]) => unknown): Draft {
  if (!parts.some((part) => typeof part === 'function')) return build(parts);
  return (row: Row) => build(parts.map((part) => fill(part, row)));
}

function unlessAllDropped(values: unknown[]): unknown {
  const kept = values.filter((value) => value !== DROPPED);
  return kept.length === 0 && values.length > 0 ? DROPPED : kept;
}

function draftObject(node: MapNode, shape: z.core.$ZodShape, scope: Scope): Draft {
  const entries = knownEntries(node, shape, scope);
  const parts = entries.map(([key, value, schema]) => {
    const isLabel = key === 'name' && isCheck(node, shape);
    return draftOf(value, schema, isLabel ? { ...scope, needsCell: undefined } : scope);
  });
  return combine(parts, (values) =>
    values.includes(DROPPED)
      ? DROPPED
      : Object.fromEntries(entries.map(([key], index) => [key, values[index]])),
  );
}

function draftRecord(node: MapNode, schema: Schema, scope: Scope): Draft {
  const pairs = [...node.entries].map(([name, { key, value }]) =>
    combine(
      [draftText(key, undefined, scope), draftOf(value, valueSchema(schema, name, value, scope), scope)],
      (pair) => pair,
    ),
  );
  return combine(pairs, (values) => {
    const record = Object.fromEntries(values as [string, unknown][]);
    if (Object.keys(record).length < values.length)
      throw new TemplateError(node, 'two keys come out the same');
    return record;
  });
}

function valueSchema(parent: Schema, key: string, value: Node, scope: Scope): Schema {
  // Inside a check, free-form keys are those of a JSON Schema.
  if (scope.inCheck && key === 'pattern' && value.kind === 'scalar' && typeof value.value === 'string')
    return pattern;
  if (parent instanceof z.ZodObject && Object.hasOwn(parent.shape, key)) return parent.shape[key];
  return parent instanceof z.ZodRecord ? parent.valueType : ANYTHING;
}

function isCheck(node: MapNode, shape: z.core.$ZodShape): boolean {
  const { schema } = expectationFor(node, checkSchema);
  return schema instanceof z.ZodObject && schema.shape === shape;
}

function draftCheck(node: MapNode, shape: z.core.$ZodShape, outer: Scope): Draft {
  const scope = { ...outer, inCheck: true, needsCell: () => true };
  const when = node.entries.get('when');
  const draft = draftObject(when ? filterEntries(node, (key) => key !== 'when') : node, shape, scope);
  if (!when) return draft;
  const field = when.value.kind === 'scalar' ? when.value.typed.trim() : '';
  if (!scope.templated)
    scope.report(when.key, 'when names a field of a dataset, and this case has no dataset');
  else if (field === '' || field.includes('{{'))
    scope.report(when.key, 'when takes the bare name of a field, as in when: expected');
  return (row: Row) => (isBlank(fieldOf(row, field)) ? DROPPED : fill(draft, row));
}

function draftScalar(node: ScalarNode, { schema, syntax }: Expectation, scope: Scope): Draft {
  if (node.included && node.value === null) scope.report(node, `!file ${notText(node.included.name)}`);
  if (isText(schema)) return draftText(node, syntax, scope);
  if (typeof node.value === 'string') {
    if (node.included && schema instanceof z.ZodRecord) return includedJson(node, scope);
    const text = draftText(node, undefined, scope);
    if (typeof text !== 'function') return text;
    const field = schema instanceof z.ZodUnknown ? soleField(node) : undefined;
    if (field !== undefined) return (row: Row) => asInRow(text(row), fieldOf(row, field));
    const convert = FROM_CELL[schema._zod.def.type];
    return convert ? (row: Row) => convert(text(row)) : text;
  }
  if (typeof node.value === 'number' && !isExact(node.value, node.typed)) {
    scope.report(node, `${node.typed} cannot be held exactly as a number; put it in quotes`);
  }
  return node.value;
}

/** Schemas and request fields are commonly kept in JSON files of their own. */
function includedJson(node: ScalarNode, scope: Scope): unknown {
  try {
    return JSON.parse(node.typed);
  } catch (error) {
    return scope.report(node, `!file ${node.included?.name} must hold JSON here: ${messageOf(error)}`);
  }
}

/** Where any JSON will do, a field that stands alone keeps its type, or `const: "{{ n }}"` would fit no number. */
function asInRow(text: string, value: unknown): unknown {
  return typeof value === 'string' || text === '' ? text : JSON.parse(text);
}

/** A cell is text. What does not convert stays text, for the schema to refuse. */
const FROM_CELL: Record<string, (text: string) => unknown> = {
  number: (text) => (/^\s*-?\d+(\.\d+)?(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : text),
  boolean: (text) => (/^\s*(true|false)\s*$/i.test(text) ? /true/i.test(text) : text),
};

function isExact(value: number, typed: string): boolean {
  return Number.isFinite(value) && (Number.isSafeInteger(value) || !/^[-+]?\d+$/.test(typed));
}

function draftText(node: ScalarNode, syntax: string | undefined, scope: Scope): Draft {
  if (!scope.templated || node.included) return node.typed;
  try {
    return compileTemplate(node, syntax, scope.needsCell);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    scope.report(node, error.message);
    return node.typed;
  }
}
