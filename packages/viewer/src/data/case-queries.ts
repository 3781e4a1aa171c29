import { UsageError } from '@evalq/core';
import { isDecided, isFlaky } from './marks.ts';
import { countsOf, pageOf } from './paging.ts';
import type { IndexedCell, IndexedRow, RunIndex } from './run-index.ts';
import { type AnswerSearch, caseMatcher } from './search.ts';
import type { CaseFilter, CasePage, CaseQuery, CaseRow, Cause, Cell, Page, Paging } from './source.ts';

export function queryCases(
  { rows, causes }: RunIndex,
  query: Omit<CaseQuery, 'run'>,
  answerHas?: AnswerSearch,
): CasePage {
  const { target, cause } = query;
  const place = causes.findIndex(({ name }) => name === cause);
  const isWanted = (cell: IndexedCell) =>
    (target === undefined || cell.target === target) && (cause === undefined || cell.causes?.includes(place));
  const matches = caseMatcher(query.search, answerHas);
  const found = rows.filter((row) => {
    const cells = row.cells.filter(isWanted);
    return cells.length > 0 && matches(row, cells);
  });
  const some = (holds: (cell: Cell) => boolean) => (row: IndexedRow) =>
    row.cells.some((cell) => isWanted(cell) && holds(cell));
  const filters: Record<CaseFilter, (row: IndexedRow) => boolean> = {
    all: () => true,
    failed: some(({ status }) => status === 'fail' || status === 'error'),
    flaky: some(isFlaky),
    regressed: some(({ change }) => change === 'regressed'),
    fixed: some(({ change }) => change === 'fixed'),
    unfinished: some((cell) => cell.marks !== '' && !isDecided(cell)),
  };
  const page = pageOf(found.filter(filters[query.filter ?? 'all']), query);
  return { ...page, items: page.items.map(publicRow), counts: countsOf(filters, found) };
}

export function findCase({ rows }: RunIndex, key: string): CaseRow | undefined {
  const row = rows.find((each) => each.key === key);
  return row && publicRow(row);
}

export function requireCase(index: RunIndex, key: string): CaseRow {
  const row = findCase(index, key);
  if (row) return row;
  throw new UsageError(`Run ${index.overview.run_id} has no case "${key}".`);
}

export function queryCauses({ rows, causes }: RunIndex, query: Paging & { target?: string }): Page<Cause> {
  const isWanted = (name: string) => query.target === undefined || name === query.target;
  const cases = new Uint32Array(causes.length);
  for (const { cells } of rows) {
    const places = cells.flatMap((cell) => (isWanted(cell.target) && cell.causes) || []);
    for (const place of new Set(places)) cases[place] = (cases[place] ?? 0) + 1;
  }
  const found = causes.flatMap(({ name, counted, targets }, place) => {
    const own = targets.filter((target) => target.trials > 0 && isWanted(target.name));
    if (own.length === 0) return [];
    const examples = own.flatMap((target) => target.examples);
    return {
      name,
      counted,
      trials: own.reduce((sum, { trials }) => sum + trials, 0),
      cases: cases[place] ?? 0,
      targets: own.map(({ name, trials }) => ({ name, trials })),
      examples: examples
        .filter(({ key }, at) => examples.findIndex((one) => one.key === key) === at)
        .slice(0, 3),
    };
  });
  return pageOf(
    found.sort((a, b) => b.trials - a.trials),
    query,
  );
}

export function publicRow(row: IndexedRow): CaseRow {
  return { ...row, cells: row.cells.map(publicCell) };
}

export function publicCell({ text, causes, whole_cost_usd, ...cell }: IndexedCell): Cell {
  return cell;
}
