import { groupBy } from '../group-by.ts';

/** The independent samples among some cases: each group is one, and so is each case that has no group. */
export function samplesOf<T>(cases: readonly T[], groupOf: (item: T) => string | undefined): T[][] {
  return [...groupBy(cases, groupOf)].flatMap(([group, own]): T[][] =>
    group === undefined ? own.map((item) => [item]) : [own],
  );
}
