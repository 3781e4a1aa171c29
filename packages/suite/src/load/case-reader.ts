import { posix } from 'node:path';
import { checkSchema } from '@evalq/checks/schema';
import { staysInside } from '@evalq/core/fields';
import type { z } from 'zod';
import type { OverlayFile } from '../blobs.ts';
import type { Row } from '../dataset/row.ts';
import type { Place, Problems } from '../problems.ts';
import { caseSchema, datasetSchema, defaultsSchema, type WrittenCase } from '../schema/case-schema.ts';
import { knownEntries } from '../yaml/draft.ts';
import { childOf, descendantsOf, filterEntries, type MapNode, type Node } from '../yaml/node.ts';
import { type Reader, type ReaderOptions, readerOf, readNode } from '../yaml/reader.ts';

/** One entry of `cases`, ready to be read for any number of rows. */
export interface CaseReader {
  /** With the defaults merged in. */
  node: MapNode;
  /** Whether the case gives this key itself. */
  isOwn(key: string): boolean;
  dataset?: z.infer<typeof datasetSchema>;
  whenFields: string[];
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
  const missing = ['id', 'prompt'].filter((key) => !own.node.entries.has(key));
  if (own.sound && missing.length > 0)
    problems.add(written, `this case needs ${missing.map((key) => `"${key}"`).join(' and ')}`);

  const { node, overlay } = takeOverlay(withDefaults(own.node, defaults));
  const datasetNode = childOf(node, 'dataset');
  const dataset = datasetNode && readNode(datasetNode, datasetSchema, { problems, label: 'dataset' });
  const checks = childOf(node, 'checks');
  const inChecks = datasetNode && checks ? [...descendantsOf(checks)] : [];
  const whenFields = whenFieldsOf(datasetNode && checks);

  const readers = [...node.entries].flatMap(([key, { value }]) => {
    const schema = SHAPE[key];
    if (!schema || key === 'dataset') return [];
    const options = { problems, label: key, templated: datasetNode !== undefined && key !== 'id' };
    const graded = { ...options, needsCell: (field: string) => !whenFields.includes(field) };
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
    whenFields,
    overlay,
    read(row) {
      const fields: Record<string, unknown> = {};
      for (const [key, reader] of readers) fields[key] = reader(row);
      const sound = own.sound && missing.length === 0 && !Object.values(fields).includes(undefined);
      // Each field has been through its own part of the case's schema.
      return sound ? (fields as WrittenCase) : undefined;
    },
  };
}

function givenKeys(node: Node, shape: z.core.$ZodShape, what: string, problems: Problems) {
  if (node.kind !== 'map') return void problems.add(node, `${what} must be keys with values`);
  let sound = true;
  const report = (place: Place, message: string) => {
    sound = false;
    problems.add(place, message);
  };
  const given = knownEntries(node, shape, { templated: false, report }).map(([key]) => key);
  return { node: filterEntries(node, (key) => given.includes(key)), sound };
}

function withDefaults(own: MapNode, defaults: MapNode | undefined): MapNode {
  const entries = new Map(own.entries);
  for (const [key, inherited] of defaults?.entries ?? []) {
    const entry = own.entries.get(key);
    entries.set(
      key,
      entry ? { key: entry.key, value: mergeField(key, entry.value, inherited.value) } : inherited,
    );
  }
  return { ...own, entries };
}

/** Where one side has the wrong form it is the one kept, so that its mistake is reported. */
function mergeField(key: string, own: Node, inherited: Node): Node {
  if (key === 'env' && own.kind === 'map') {
    return inherited.kind === 'map'
      ? { ...own, entries: new Map([...inherited.entries, ...own.entries]) }
      : inherited;
  }
  if ((key !== 'setup' && key !== 'checks') || own.kind !== 'list') return own;
  if (inherited.kind !== 'list') return inherited;
  return {
    ...own,
    items: key === 'setup' ? [...inherited.items, ...own.items] : [...own.items, ...inherited.items],
  };
}

/** An executable or binary `!file` is more than text, so it travels in the fixture's tar. */
function takeOverlay(node: MapNode): { node: MapNode; overlay: OverlayFile[] } {
  const files = node.entries.get('files');
  if (files?.value.kind !== 'map') return { node, overlay: [] };
  const overlay: OverlayFile[] = [];
  const value = filterEntries(files.value, (path, content) => {
    if (content.kind !== 'scalar' || !content.included) return true;
    const { mode, bytes } = content.included;
    const isText = (mode & 0o111) === 0 && Buffer.byteLength(content.typed) === bytes.length;
    if (isText || !staysInside(path) || /\{\{|(^|\/)\.*$/.test(path)) return true;
    overlay.push({ ...content.included, path: posix.normalize(path) });
    return false;
  });
  return { node: { ...node, entries: new Map(node.entries).set('files', { ...files, value }) }, overlay };
}

/** Check by check, so that a row pays only for those that name its fields. */
function checksReader(items: readonly Node[], options: ReaderOptions, known: CheckReaders): Reader<unknown> {
  const readers = items.map((item) => {
    const reader = known.get(item) ?? readerOf(item, checkSchema, options);
    known.set(item, reader);
    return reader;
  });
  return (row) => {
    const checks = readers.map((reader) => reader(row));
    return checks.includes(undefined) ? undefined : checks.filter((check) => check !== null);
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
