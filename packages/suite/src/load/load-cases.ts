import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Case } from '@evalq/core';
import { UsageError } from '@evalq/core';
import type { BlobStore } from '../blobs.ts';
import { readDataset } from '../dataset/read-dataset.ts';
import { fieldOf, type Row, suggestField, textOf } from '../dataset/row.ts';
import { formatBytes, LIMITS } from '../limits.ts';
import { formatPlace, type Place, type Problems } from '../problems.ts';
import type { NamedPath } from '../read-file.ts';
import { isNull, type Node, placeOf } from '../yaml/node.ts';
import { caseProblems } from './case-problems.ts';
import { type CaseReader, type CheckReaders, caseReaderOf, checkDefaults } from './case-reader.ts';
import { freezeCase } from './freeze-case.ts';

/** What the suites of one load share. */
export interface Loading {
  problems: Problems;
  store: BlobStore;
  /** From `--dataset`. */
  dataset?: NamedPath;
  datasetsNamed: Set<string>;
  casesBytes: number;
}

interface Home {
  suite: string;
  file: NamedPath;
  directory: string;
}

/** Past this many, more rows would only repeat the same mistakes. */
const MOST_BAD_ROWS = 20;

export async function loadCases(
  nodes: readonly Node[],
  written: Node | undefined,
  home: Home,
  loading: Loading,
): Promise<Case[]> {
  const { problems } = loading;
  const defaults = written && !isNull(written) ? checkDefaults(written, problems) : undefined;
  const cases: Case[] = [];
  const ids = new Map<string, Place>();
  const plainChecks: CheckReaders = new Map();
  for (const node of nodes) {
    const reader = caseReaderOf(node, defaults, { problems, plainChecks });
    if (!reader) continue;
    const rows = await problems.attempt(placeOf(reader.node, ['dataset']), () =>
      rowsOf(reader, home, loading),
    );
    let badRows = 0;
    for (const row of rows ?? []) {
      const loaded = await loadCase(reader, row, ids, home, loading);
      if (loaded) cases.push(loaded);
      else if (++badRows === MOST_BAD_ROWS) break;
    }
  }
  return cases;
}

/** A case with no dataset has one row, which is undefined. */
async function rowsOf(
  { dataset, whenFields }: CaseReader,
  home: Home,
  loading: Loading,
): Promise<(Row | undefined)[]> {
  if (!dataset) return [undefined];
  const path = resolve(home.directory, dataset.path);
  loading.datasetsNamed.add(path);
  const name = isAbsolute(dataset.path) ? dataset.path : join(dirname(home.file.name), dataset.path);
  const file = loading.dataset ?? { path, name };
  const rows = await readDataset(file, dataset.delimiter);
  const [first] = rows;
  for (const field of dataset.id === undefined ? whenFields : [dataset.id, ...whenFields]) {
    if (!first || rows.some((row) => fieldOf(row, field) !== undefined)) continue;
    throw new UsageError(`no row of ${file.name} has the field "${field}": ${suggestField(field, first)}`);
  }
  return rows;
}

async function loadCase(
  reader: CaseReader,
  row: Row | undefined,
  ids: Map<string, Place>,
  home: Home,
  loading: Loading,
): Promise<Case | undefined> {
  const { problems, store } = loading;
  const written = reader.read(row);
  if (!written) return undefined;
  const mistakes = caseProblems(written, reader.isOwn);

  const idField = reader.dataset?.id;
  const rowId = row && (idField === undefined ? String(row.number) : textOf(fieldOf(row, idField)).trim());
  const id = rowId === undefined ? written.id : `${written.id}.${rowId.replace(/[^\w.-]/gu, '-')}`;
  const twin = ids.get(id);
  if (rowId === '')
    mistakes.push({ path: ['dataset'], message: `the id field "${idField}" is empty or missing` });
  else if (twin)
    mistakes.push({ path: ['id'], message: `duplicate id "${id}", first at ${formatPlace(twin)}` });
  else ids.set(id, row ?? placeOf(reader.node, ['id']));
  for (const { path, message } of mistakes)
    problems.add(placeOf(reader.node, path), `case ${written.id}: ${message}`, row);
  if (mistakes.length > 0) return undefined;

  const { fixture: directory, image: writtenImage } = written;
  const packs = directory !== undefined || reader.overlay.length > 0;
  const fixture = packs
    ? await problems.attempt(placeOf(reader.node, ['fixture']), () =>
        store.directory(home.directory, directory, reader.overlay),
      )
    : undefined;
  const image =
    writtenImage &&
    (await problems.attempt(placeOf(reader.node, ['image']), () =>
      store.image(home.directory, writtenImage),
    ));
  if ((packs && !fixture) || (writtenImage && !image)) return undefined;

  const { frozen, bytes } = freezeCase(written, { suite: home.suite, id, fixture, image });
  loading.casesBytes += bytes;
  if (loading.casesBytes > LIMITS.casesBytes) {
    throw new UsageError(
      `${home.file.name}: the cases come to more than the limit of ${formatBytes(LIMITS.casesBytes)}; move large files into a fixture, which is stored once, or split the run`,
    );
  }
  return frozen;
}
