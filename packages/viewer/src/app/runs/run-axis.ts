import { startOf } from '@evalq/report/render/history-rows';
import type { RunRow } from '../../data/source.ts';
import { type Axis, stepAxis } from '../parts/chart.tsx';

export function runAxis(runs: readonly Pick<RunRow, 'started_at'>[]): Axis {
  const oneDay = new Set(runs.map((run) => startOf(run).slice(0, 10))).size === 1;
  return stepAxis(
    runs.map((run) => (oneDay ? startOf(run).slice(11) : startOf(run).slice(5, 10))),
    `runs, by ${oneDay ? 'time (UTC)' : 'month and day'}`,
  );
}
