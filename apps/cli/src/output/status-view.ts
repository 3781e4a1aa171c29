import { formatUsd, plural } from '@evalq/core';
import { Screen } from '@evalq/report/render/screen';
import type { FleetView, RunView } from '@evalq/runner/run-view';

export function renderFleet({ workers, collector, queued, runs }: FleetView): string {
  const screen = new Screen();
  screen.line(collector ? `Collector on ${collector.host}` : 'No collector');
  screen.line(workers.length > 0 ? plural(workers.length, 'worker') : 'No worker');
  const rows = workers.map(({ id, host, busy, concurrency, draining, providers, sandboxes, network }) => [
    ...[id, host, `${busy}/${concurrency} busy${draining ? ', draining' : ''}`],
    `sandbox: ${sandboxes.join(',') || 'none'}${network ? ', with network' : ''}`,
    `providers: ${providers.join(',')}`,
  ]);
  screen.table(rows, 2);
  screen.line(`${plural(runs.length, 'unfinished run')}, ${plural(queued, 'trial')} queued`);
  return screen.toString() + (runs.length > 0 ? renderRuns(runs, 2) : '');
}

export function renderRuns(runs: readonly RunView[], indent = 0): string {
  const screen = new Screen();
  const rows = runs.map((run) => [
    run.id + (run.schedule ? ` (${run.schedule})` : ''),
    run.state + (run.stop_reason ? ` (${run.stop_reason})` : ''),
    `${run.done}/${run.total}`,
    ...[run.pass, run.fail, run.error, run.skipped, run.running, run.queued].map(String),
    ...[run.spent_usd, run.reserved_usd].map(formatUsd),
    run.max_cost_usd === null ? 'none' : formatUsd(run.max_cost_usd),
  ]);
  const heads = 'run state trials pass fail error skipped running queued spent reserved cap'.split(' ');
  screen.table([heads, ...rows], indent);
  for (const { id, notices } of runs) for (const notice of notices) screen.line(`! ${id}: ${notice}`);
  return screen.toString();
}
