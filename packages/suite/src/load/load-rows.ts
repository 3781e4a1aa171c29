import { UsageError } from '@evalq/core';
import { findJoinedFile, joinRows } from '../dataset/join-rows.ts';
import { bfclRows } from '../dataset/layouts/bfcl.ts';
import { mmluRows } from '../dataset/layouts/mmlu.ts';
import { readDataset } from '../dataset/read-dataset.ts';
import { fieldOf, type Row, suggestField } from '../dataset/row.ts';
import { formatPlace } from '../place.ts';
import { beside, type NamedPath } from '../read-file.ts';
import type { WrittenDataset } from '../schema/dataset-schema.ts';

/** A case's `dataset` key, and what the rest of the case asks of its rows. */
export interface Dataset extends Omit<WrittenDataset, 'rows'> {
  /** Those written in the suite. */
  rows?: Row[];
  usedFields: string[];
  whenFields: string[];
}

export interface DatasetFlags {
  /** From `--dataset`. */
  dataset?: NamedPath;
  /** From `--limit`. */
  limit?: number;
  /** Filled as suites load, since `--dataset` needs there to be exactly one. */
  datasetsNamed: Set<string>;
}

/** By `dataset.layout`: turns a published benchmark's rows into fields that a suite can use. */
const LAYOUTS = { bfcl: bfclRows, mmlu: mmluRows };

export async function loadRows(dataset: Dataset, suite: NamedPath, flags: DatasetFlags): Promise<Row[]> {
  const { id, whenFields, rows: inline = [] } = dataset;
  const own = dataset.path === undefined ? undefined : beside(dataset.path, suite);
  flags.datasetsNamed.add(own?.path ?? formatPlace(inline[0] ?? { file: suite.path }));
  const file = flags.dataset ?? own;
  const idFields = id === undefined ? [] : [id];
  const usedFields = [...idFields, ...whenFields, ...dataset.usedFields];

  let rows = file ? await readDataset(file, { ...dataset, usedFields }) : inline;
  requireFields(rows, idFields);
  if (dataset.join !== undefined && id !== undefined) {
    const joined = await readDataset(findJoinedFile(dataset.join, file ?? suite), { usedFields });
    rows = joinRows(rows, joined, id);
  }
  if (dataset.layout) rows = LAYOUTS[dataset.layout](rows);
  requireFields(rows, whenFields);
  return rows.slice(0, flags.limit ?? dataset.limit);
}

/** Undefined where the rows are written in the suite. */
export function datasetFile({ path }: Dataset, suite: NamedPath, flags: DatasetFlags): NamedPath | undefined {
  return flags.dataset ?? (path === undefined ? undefined : beside(path, suite));
}

function requireFields(rows: readonly Row[], fields: readonly string[]): void {
  const [first] = rows;
  const missing = fields.find((field) => rows.every((row) => fieldOf(row, field) === undefined));
  if (!first || missing === undefined) return;
  throw new UsageError(`no row of ${first.file} has the field "${missing}": ${suggestField(missing, first)}`);
}
