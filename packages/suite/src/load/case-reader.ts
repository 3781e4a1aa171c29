import { posix } from 'node:path';
import { checkSchema } from '@evalq/checks/schema';
import type { Check } from '@evalq/core';
import { staysInside } from '@evalq/core/fields';
import type { z } from 'zod';
import type { Row } from '../dataset/row.ts';
import { checkWarnings } from '../lint/check-warnings.ts';
import type { OverlayFile } from '../pack/blobs.ts';
import { withLfScripts } from '../pack/shell-scripts.ts';
import type { Place } from '../place.ts';
import type { Problems } from '../problems.ts';
import { type CaseKeys, caseSchema, defaultsSchema, type WrittenCase } from '../schema/case-schema.ts';
import { datasetSchema } from '../schema/dataset-schema.ts';
import { fieldsIn } from '../template/compile-template.ts';
import { knownEntries } from '../yaml/compile-value.ts';
import { nodeOf, rowValueOf } from '../yaml/data-nodes.ts';
import { childOf, descendantsOf, filterEntries, type MapNode, type Node, placeOf } from '../yaml/node.ts';
import { type Reader, type ReaderOptions, readerOf, readNode } from '../yaml/reader.ts';
import type { Dataset } from './load-rows.ts';
import { rateLabelOf } from './rate-label.ts';
import { withDefaults } from './with-defaults.ts';

/** One entry of `cases`, ready to be read for any number of rows. */
export interface CaseReader {
  /** With the defaults merged in. */
  node: MapNode;
  /** Whether the case gives this key itself. */
  isOwn(key: string): boolean;
  dataset?: Dataset;
  overlay: OverlayFile[];
  /** Undefined where it reported a problem. */
  read(row: Row | undefined): WrittenCase | undefined;
}

/** A check that many cases share, through `defaults` or an alias, is read once. */
export type CheckReaders = Map<Node, Reader<unknown>>;

const SHAPE: Record<string, z.ZodType> = caseSchema.shape;

/** The known keys of `defaults`. Their values are read with each case that takes them. */
export function checkDefaults(node: Node, problems: Problems): MapNode | undefined {
  return givenKeys(node, defaultsSchema.shape, 'defaults', problems)?.node;
}

export function caseReaderOf(
  written: Node,
  defaults: MapNode | undefined,
  { problems, plainChecks }: { problems: Problems; plainChecks: CheckReaders },
): CaseReader | undefined {
  const own = givenKeys(written, SHAPE, 'a case', problems);
  if (!own) return undefined;
  const isSimulated = own.node.entries.has('simulated_user') || defaults?.entries.has('simulated_user');
  const missing = (isSimulated || own.node.entries.has('steps') ? ['id'] : ['id', 'prompt']).filter(
    (key) => !own.node.entries.has(key),
  );
  if (own.valid && missing.length > 0)
    problems.add(written, `this case needs ${missing.map((key) => `"${key}"`).join(' and ')}`);

  const { node, overlay } = takeOverlay(expandGradeFiles(withDefaults(own.node, defaults, problems)));
  const datasetNode = childOf(node, 'dataset');
  const checks = childOf(node, 'checks');
  const inChecks = datasetNode && checks ? [...descendantsOf(checks)] : [];
  const whenFields = whenFieldsOf(datasetNode && checks);
  const dataset = datasetNode && datasetOf(datasetNode, node, whenFields, problems);

  const readers = [...node.entries].flatMap(([key, { value }]) => {
    const schema = SHAPE[key];
    if (!schema || key === 'dataset') return [];
    const options = { problems, label: key, templated: datasetNode !== undefined && key !== 'id' };
    const graded = { ...options, mustBeFilled: (field: string) => !whenFields.includes(field) };
    if (key === 'checks' && value.kind === 'list')
      return [[key, checksReader(value.items, options, datasetNode ? new Map() : plainChecks)] as const];
    if (key === 'env' && value.kind === 'map')
      return [[key, envReader(value, inChecks, schema, options, graded)] as const];
    return [[key, readerOf(value, schema, key === 'grade_files' ? graded : options)] as const];
  });
  if (datasetNode && !dataset) return undefined;

  return {
    node,
    isOwn: (key) => own.node.entries.has(key),
    dataset,
    overlay,
    read(row) {
      const fields: Record<string, unknown> = {};
      for (const [key, reader] of readers) fields[key] = reader(row);
      const valid = own.valid && missing.length === 0 && !Object.values(fields).includes(undefined);
      // Each field has been through its own part of the case's schema.
      const joined = valid ? joinConversation(fields as CaseKeys) : undefined;
      if (typeof joined !== 'string') return joined && withLfScripts(joined);
      return void problems.add(placeOf(node, ['system']), joined, row);
    },
  };
}

function givenKeys(node: Node, shape: z.core.$ZodShape, what: string, problems: Problems) {
  if (node.kind !== 'map') return void problems.add(node, `${what} must be keys with values`);
  let valid = true;
  const report = (place: Place, message: string) => {
    valid = false;
    problems.add(place, message);
  };
  const given = knownEntries(node, shape, { templated: false, report }).map(([key]) => key);
  return { node: filterEntries(node, (key) => given.includes(key)), valid };
}

function datasetOf(
  node: Node,
  caseNode: MapNode,
  whenFields: string[],
  problems: Problems,
): Dataset | undefined {
  const written = readNode(node, datasetSchema, { problems, label: 'dataset' });
  if (!written) return undefined;
  // Taken from the nodes, which know each row's line and how its numbers are spelled.
  const list = childOf(node, 'rows') ?? node;
  if (written.rows && list.kind !== 'list')
    return void problems.add(list, 'dataset.rows: for a file, write path');
  const items = list.kind === 'list' ? list.items : [];
  const rows = items.map((item, index) => ({
    file: item.file,
    line: item.line,
    number: index + 1,
    fields: Object(rowValueOf(item)),
  }));
  const usedFields = [...descendantsOf(filterEntries(caseNode, (key) => key !== 'dataset'))].flatMap(
    fieldsIn,
  );
  return { ...written, rows, usedFields, whenFields };
}

/** Gives the reason where the parts do not go together. */
function joinConversation({ prompt: own, history, ...keys }: CaseKeys): WrittenCase | string {
  const prompt = own ?? { system: [], history: [], turns: keys.steps?.map((step) => step.prompt) ?? [] };
  const given = [...(history?.system ?? []), ...prompt.system];
  if (given.length > 0 && typeof keys.system === 'object')
    return 'system: {files} cannot go with a message whose role is system; keep one of them';
  return {
    ...keys,
    ...(keys.steps && joinSteps(keys.steps, keys.checks)),
    prompt: prompt.turns,
    history: [...(history?.history ?? []), ...prompt.history],
    system: given.length > 0 ? [keys.system, ...given].filter(Boolean).join('\n\n') : keys.system,
  };
}

/** A case lists the checks of all its steps, and then its own, which go with the last step. */
function joinSteps(written: NonNullable<CaseKeys['steps']>, own: Check[] = []) {
  // `when` leaves null in the place of a check.
  const steps = written.map((step) => ({ ...step, checks: step.checks.filter(Boolean) }));
  return { steps, checks: [...steps.flatMap(({ checks }) => checks), ...own] };
}

/** An executable or binary `!file` is more than text, so it travels in the fixture's tar. */
function takeOverlay(node: MapNode): { node: MapNode; overlay: OverlayFile[] } {
  const files = node.entries.get('files');
  if (files?.value.kind !== 'map') return { node, overlay: [] };
  const overlay: OverlayFile[] = [];
  const value = filterEntries(files.value, (path, content) => {
    if (content.kind !== 'scalar' || !content.included || content.isTemplate) return true;
    const { mode, bytes } = content.included;
    const isText = (mode & 0o111) === 0 && Buffer.byteLength(content.typed) === bytes.length;
    if (isText || !staysInside(path) || /\{\{|(^|\/)\.*$/.test(path)) return true;
    overlay.push({ ...content.included, path: posix.normalize(path) });
    return false;
  });
  return { node: { ...node, entries: new Map(node.entries).set('files', { ...files, value }) }, overlay };
}

/** A binary `!file` is short for `{from}`, and an executable one for `{content, mode}`. */
function expandGradeFiles(node: MapNode): MapNode {
  const files = node.entries.get('grade_files');
  if (files?.value.kind !== 'map') return node;
  const entries = new Map(files.value.entries);
  for (const [path, { key, value }] of entries) {
    if (value.kind !== 'scalar' || !value.included) continue;
    const { name, mode } = value.included;
    if (value.value === null) entries.set(path, { key, value: nodeOf({ from: name }, value) });
    else if (mode & 0o100) {
      const expanded = nodeOf({ mode: '755' }, value) as MapNode;
      expanded.entries.set('content', { key, value });
      entries.set(path, { key, value: expanded });
    }
  }
  return {
    ...node,
    entries: new Map(node.entries).set('grade_files', { ...files, value: { ...files.value, entries } }),
  };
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
  const usesRow = options.templated === true && [...descendantsOf(node)].flatMap(fieldsIn).length > 0;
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

/** A variable that a check mentions is part of that check, and as little allowed to be empty. */
function envReader(
  env: MapNode,
  inChecks: Node[],
  schema: z.ZodType,
  plain: ReaderOptions,
  graded: ReaderOptions,
): Reader<unknown> {
  const words = new Set(inChecks.flatMap(textsOf).flatMap((text) => text.split(/\W+/)));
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

function whenFieldsOf(checks: Node | undefined): string[] {
  if (checks?.kind !== 'list') return [];
  return checks.items.flatMap((check) => [
    ...textsOf(childOf(check, 'when')).filter((field) => !field.includes('{{')),
    ...whenFieldsOf(childOf(check, 'all') ?? childOf(check, 'any')),
  ]);
}

function textsOf(node: Node | undefined): string[] {
  return node?.kind === 'scalar' && node.typed.trim() !== '' ? [node.typed.trim()] : [];
}
