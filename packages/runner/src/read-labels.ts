import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { quote, someOf, UsageError } from '@evalq/core';
import type { Label, Report } from '@evalq/report';
import { readDataset } from '@evalq/suite/dataset/read-dataset';
import { fieldOf, type Row, textOf } from '@evalq/suite/dataset/row';

// The names that a column can have. The first that a row has is read.
const CASE = ['key', 'case', 'id'];
const TRIAL = ['n', 'trial'];
const LABEL = ['label', 'human', 'verdict', 'correct', 'is_correct', 'pass'];

const PASS = /^(pass(ed)?|true|yes|y|correct|right|good|1([.,]0+)?|✓|✔\ufe0f?|✅)$/i;
const FAIL = /^(fail(ed)?|false|no|n|incorrect|wrong|bad|0([.,]0+)?|✗|✘|❌)$/i;

/** Reads a file of labels for `run`, in any format that a dataset can have. A row with a blank label is passed over. */
export async function readLabels(
  { labels: name, column: chosen }: { labels: string; column?: string },
  run: Pick<Report, 'run_id' | 'regraded_from' | 'reused_from'>,
  cwd: string,
): Promise<{ column: string; labels: Label[] }> {
  const path = resolve(cwd, name);
  if (!existsSync(path)) throw new UsageError(`--labels ${name} does not exist.`);
  const candidates = chosen === undefined ? LABEL : [chosen];
  const rows = await readDataset(
    { path, name },
    { usedFields: [...CASE, ...TRIAL, 'target', ...candidates] },
  );
  const [column, other] = candidates.filter((field) => rows.some((row) => fieldOf(row, field) !== undefined));
  if (column === undefined || other !== undefined) {
    const columns = someOf(Object.keys(rows[0]?.fields ?? {}), 12);
    const problem = other
      ? `has both "${column}" and "${other}"`
      : `has no column "${candidates[0]}", only ${columns}`;
    throw new UsageError(`${name} ${problem}. Name the column of your labels with --column.`);
  }
  const labels = rows.filter((row) => cell(row, [column])).map((row) => labelOf(row, column, run));
  if (labels.length === 0)
    throw new UsageError(`${name}: the column "${column}" is empty. Fill it with pass or fail.`);
  return { column, labels };
}

function cell(row: Row, names: readonly string[]): string | undefined {
  return names.map((name) => textOf(fieldOf(row, name)).trim()).find(Boolean);
}

function labelOf(row: Row, column: string, run: Parameters<typeof readLabels>[1]): Label {
  const place = `${row.file}:${row.line}`;
  const refuse = (problem: string) => new UsageError(`${place}: ${problem}`);
  const [label = '', key, n, runId] = [[column], CASE, TRIAL, ['run_id']].map((names) => cell(row, names));
  if (!PASS.test(label) && !FAIL.test(label))
    throw refuse(`${quote(label)} in column "${column}" is no label. Write pass or fail, or leave it blank.`);
  if (key === undefined) throw refuse('this row names no case. Give its suite/id in a column "key".');
  if (n !== undefined && !/^[1-9]\d*(\.0+)?$/.test(n))
    throw refuse(`${quote(n)} is no trial's number. They count from 1.`);
  // A regrade has the answers of the run that it was made from, which may itself be a regrade.
  if (runId !== undefined && !run.regraded_from && runId !== run.run_id && runId !== run.reused_from)
    throw refuse(`this label is of run ${runId}, whose answers are not those of run ${run.run_id}.`);
  return {
    place,
    case: key,
    target: cell(row, ['target']),
    n: n === undefined ? undefined : Number(n),
    label: PASS.test(label),
  };
}
