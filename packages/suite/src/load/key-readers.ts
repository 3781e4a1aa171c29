import { checkLabel } from '@evalq/checks/check-label';
import { checkSchema } from '@evalq/checks/schema';
import type { Check } from '@evalq/core';
import type { z } from 'zod';
import { checkWarnings } from '../lint/check-warnings.ts';
import type { Problems } from '../problems.ts';
import { fieldsIn } from '../template/compile-template.ts';
import { childOf, filterEntries, itemsOf, type MapNode, type Node, scalarsOf } from '../yaml/node.ts';
import { type Reader, type ReaderOptions, readerOf } from '../yaml/reader.ts';

/** A check that many cases share, through `defaults` or an alias, is read once. */
export type CheckReaders = Map<Node, Reader<unknown>>;

/** What a case and its steps are read with. */
export interface CaseScope {
  problems: Problems;
  /** Whether the case has a dataset. */
  templated: boolean;
  /** Those of the case and of all its steps. */
  checks: Node[];
  checkReaders: CheckReaders;
}

/** Reads each key of a case or a step with its own part of `shape`. */
export function keyReaders(node: MapNode, shape: Record<string, z.ZodType>, scope: CaseScope) {
  const { problems, templated, checks, checkReaders } = scope;
  const whenFields = whenFieldsOf(templated ? checks : []);
  const readers = new Map<string, Reader<unknown>>();
  for (const [key, { value }] of node.entries) {
    const schema = shape[key];
    if (!schema) continue;
    const options = { problems, label: key, templated: templated && key !== 'id' };
    const graded = { ...options, mustBeFilled: (field: string) => !whenFields.includes(field) };
    if (key === 'checks' && value.kind === 'list')
      readers.set(key, checksReader(value.items, options, checkReaders));
    else if (key === 'env' && value.kind === 'map' && templated)
      readers.set(key, envReader(value, checks, schema, options, graded));
    else readers.set(key, readerOf(value, schema, key === 'grade_files' ? graded : options));
  }
  return readers;
}

/** The fields that these checks, or the members of their groups, name in `when`. */
export function whenFieldsOf(checks: readonly Node[]): string[] {
  return checks.flatMap((check) => [
    ...scalarsOf(childOf(check, 'when'))
      .map(({ typed }) => typed.trim())
      .filter((field) => field && !field.includes('{{')),
    ...whenFieldsOf(itemsOf(childOf(check, 'all') ?? childOf(check, 'any'))),
  ]);
}

/** Check by check, so that a row pays only for those that name its fields. */
function checksReader(items: readonly Node[], options: ReaderOptions, known: CheckReaders): Reader<unknown> {
  const readers = items.map((item) => {
    const reader = known.get(item) ?? checkReader(item, options);
    known.set(item, reader);
    return reader;
  });
  return (row) => {
    const checks = readers.map((reader) => reader(row));
    return checks.includes(undefined) ? undefined : checks.filter((check) => check !== null);
  };
}

function checkReader(node: Node, options: ReaderOptions): Reader<Check> {
  const read = readerOf(node, checkSchema, options);
  const usesRow = options.templated === true && scalarsOf(node).flatMap(fieldsIn).length > 0;
  let reviewed: Check | undefined;
  let rateLabel: string | undefined;
  return (row) => {
    const check = read(row);
    if (!check || check === reviewed) return check;
    if (usesRow && !reviewed) rateLabel = rateLabelOf(node, check);
    if (rateLabel !== undefined) check.rate_label = rateLabel;
    reviewed = check;
    for (const warning of checkWarnings(check, usesRow))
      options.problems.warnings.add(node, warning, usesRow ? row : undefined);
    return check;
  };
}

/** The label of a dataset's check as it is written, with its `{{ fields }}`; undefined where no row changes it. */
function rateLabelOf(node: Node, check: Check): string | undefined {
  const parts = scalarsOf(childOf(node, check.name === undefined ? check.kind : 'name'));
  if (parts.flatMap(fieldsIn).length === 0) return undefined;
  const text = parts.map(({ typed }) => typed).join(', ');
  return check.name === undefined ? checkLabel(check, 1, false, text) : text;
}

/** A variable that a check mentions is part of that check, so it may not be empty either. */
function envReader(
  env: MapNode,
  checks: readonly Node[],
  schema: z.ZodType,
  plain: ReaderOptions,
  graded: ReaderOptions,
): Reader<unknown> {
  const words = new Set(checks.flatMap(scalarsOf).flatMap(({ typed }) => typed.split(/\W+/)));
  if (![...env.entries.keys()].some((name) => words.has(name))) return readerOf(env, schema, plain);
  const readers = [
    readerOf(
      filterEntries(env, (name) => !words.has(name)),
      schema,
      plain,
    ),
    readerOf(
      filterEntries(env, (name) => words.has(name)),
      schema,
      graded,
    ),
  ];
  return (row) => {
    const parts = readers.map((reader) => reader(row));
    return parts.includes(undefined) ? undefined : Object.assign({}, ...parts);
  };
}
