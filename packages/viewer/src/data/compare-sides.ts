import { UsageError } from '@evalq/core';
import { costOf, meanOf } from '@evalq/report/numbers';
import { differences, type Outcomes, type Pair } from '@evalq/report/stats/differences';
import { publicCell } from './case-queries.ts';
import { isDecided, isFullyCounted, passedTrials } from './marks.ts';
import { countsOf, pageOf } from './paging.ts';
import type { IndexedCell, IndexedRow, RunIndex } from './run-index.ts';
import { type AnswerSearch, caseMatcher } from './search.ts';
import type { CasePairRow, ChangeFilter, CompareQuery, SideBySide } from './source.ts';

interface Matched extends Omit<CasePairRow, 'key'> {
  row: IndexedRow;
  before?: IndexedCell;
  after?: IndexedCell;
}

const FILTERS: Record<ChangeFilter, (pair: Matched) => boolean> = {
  different: ({ before, after }) =>
    before !== undefined &&
    after !== undefined &&
    (before.status !== after.status ||
      passedTrials(before) * after.marks.length !== passedTrials(after) * before.marks.length),
  regressed: ({ change }) => change === 'regressed',
  fixed: ({ change }) => change === 'fixed',
  redefined: ({ redefined }) => redefined,
  added: ({ before }) => before === undefined,
  removed: ({ after }) => after === undefined,
  all: () => true,
};

/** One target of a run beside one of the same or another run. Regressions come first, then fixes. */
export function compareSides(
  before: RunIndex,
  after: RunIndex,
  query: CompareQuery,
  answerHas?: AnswerSearch,
): SideBySide {
  const pairs = matchCases(before, after, query);
  const matches = caseMatcher(query.search, answerHas);
  const found = pairs.filter(({ row, before, after }) =>
    matches(
      row,
      [before, after].filter((cell) => cell !== undefined),
    ),
  );
  const kept = found.filter(FILTERS[query.filter ?? 'different']);
  const order = ['regressed', 'fixed', undefined];
  const page = pageOf(
    order.flatMap((wanted) => kept.filter(({ change }) => change === wanted)),
    query,
  );
  const items = page.items.map(({ row, before, after, ...pair }) => ({
    key: row.key,
    before: before && publicCell(before),
    after: after && publicCell(after),
    ...pair,
  }));
  return { ...page, items, counts: countsOf(FILTERS, found), ...pairedFigures(pairs) };
}

function matchCases(before: RunIndex, after: RunIndex, query: CompareQuery): Matched[] {
  const [cellBefore, cellAfter] = [
    cellReader(before, query.before.target),
    cellReader(after, query.after.target),
  ];
  const unseen = new Map(before.rows.map((row) => [row.key, row]));
  const pairs = after.rows.map((row): Matched => {
    const earlier = unseen.get(row.key);
    unseen.delete(row.key);
    const [then, now] = [earlier && cellBefore(earlier), cellAfter(row)];
    const redefined =
      Boolean(earlier?.fingerprint && row.fingerprint) && earlier?.fingerprint !== row.fingerprint;
    return { row, before: then, after: now, change: then && now && changeOf(then, now), redefined };
  });
  for (const row of unseen.values()) pairs.push({ row, before: cellBefore(row), redefined: false });
  return pairs;
}

function cellReader({ overview }: RunIndex, target: string) {
  if (!overview.targets.some(({ name }) => name === target))
    throw new UsageError(`Run ${overview.run_id} has no target "${target}".`);
  return ({ cells }: IndexedRow) => cells.find((cell) => cell.target === target);
}

function changeOf(before: IndexedCell, after: IndexedCell): CasePairRow['change'] {
  if (!isDecided(before) || !isDecided(after) || passed(before) === passed(after)) return undefined;
  return passed(after) ? 'fixed' : 'regressed';
}

function passed({ status }: IndexedCell): number {
  return Number(status === 'pass');
}

/** As the gate has them: over the cases that are fully counted on both sides. */
function pairedFigures(pairs: readonly Matched[]) {
  const counted = pairs.filter(
    (pair): pair is Matched & Pair<IndexedCell> =>
      pair.before !== undefined &&
      pair.after !== undefined &&
      isFullyCounted(pair.before) &&
      isFullyCounted(pair.after),
  );
  const wholeCost = ({ cost_usd, whole_cost_usd = cost_usd }: IndexedCell) => whole_cost_usd;
  // Most cases of a large run have the same few outcomes.
  const known = new Map<string, Outcomes>();
  const outcomesOf = (cell: IndexedCell, group?: string) => {
    const outcomes = known.get(cell.marks) ?? {
      passed_trials: passedTrials(cell),
      counted_trials: cell.marks.length,
      trials: [...cell.marks].map((mark) => ({
        status: mark === 'p' ? ('pass' as const) : ('fail' as const),
        score: 0,
      })),
    };
    known.set(cell.marks, outcomes);
    return group === undefined ? outcomes : { ...outcomes, group };
  };
  const [difference = null] = differences([
    counted.map(({ row, before, after }) => ({
      before: outcomesOf(before),
      after: outcomesOf(after, row.group),
    })),
  ]);
  return {
    difference,
    common: counted.length,
    pass_rate_before: meanOf(counted, ({ before }) => passed(before)),
    pass_rate_after: meanOf(counted, ({ after }) => passed(after)),
    score_before: meanOf(counted, ({ before }) => before.score ?? 0),
    score_after: meanOf(counted, ({ after }) => after.score ?? 0),
    cost_before: costOf(counted, ({ before }) => wholeCost(before)),
    cost_after: costOf(counted, ({ after }) => wholeCost(after)),
  };
}
