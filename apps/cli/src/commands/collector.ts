import { access, constants, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type Collector, startCollector } from '@evalq/collector';
import { messageOf, UsageError } from '@evalq/core';
import { activeRuns, liveWorkers, type Redis } from '@evalq/queue';
import { liveRunView, type RunView } from '@evalq/runner/run-view';
import type { ServiceFlags } from '../flags/types.ts';
import type { Metric } from '../service/endpoints.ts';
import { runService } from '../service/run-service.ts';

export async function collector(flags: ServiceFlags & { retention: number }): Promise<number> {
  const dataDir = resolve(flags.dataDir);
  await mkdir(dataDir, { recursive: true })
    .then(() => access(dataDir, constants.W_OK))
    .catch((error) => {
      throw new UsageError(`cannot store runs in ${dataDir}: ${messageOf(error)}. Give another --data-dir.`);
    });

  return runService({ name: 'collector', flags }, async (fleet) => {
    const started = await startCollector(
      { ...fleet, dataDir, retentionMs: flags.retention },
      { schedules: true },
    );
    return {
      facts: { data_dir: dataDir },
      problem: () => (started.figures().troubles > 0 ? 'it cannot store a run; see its log' : undefined),
      metrics: async (redisUp) => [
        ...ownMetrics(started),
        ...(redisUp ? await fleetMetrics(fleet.redis) : []),
      ],
      stop: started.stop,
    };
  });
}

function ownMetrics(started: Collector): Metric[] {
  const { leading, stored, troubles } = started.figures();
  return [
    {
      name: 'evalq_collector_leading',
      type: 'gauge',
      help: '0 while it stands by for another.',
      samples: [[Number(leading)]],
    },
    {
      name: 'evalq_collector_records_total',
      type: 'counter',
      help: 'Records that it has stored.',
      samples: [[stored]],
    },
    {
      name: 'evalq_collector_troubled_runs',
      type: 'gauge',
      help: 'Runs that it cannot store.',
      samples: [[troubles]],
    },
  ];
}

async function fleetMetrics(redis: Redis): Promise<Metric[]> {
  const [workers, active] = await Promise.all([liveWorkers(redis), activeRuns(redis)]);
  const runs = active.map((run) => liveRunView(run, []));
  const byRun = (name: string, help: string, figure: (run: RunView) => number | null): Metric => ({
    ...{ name, type: 'gauge', help },
    samples: runs.flatMap((run) =>
      figure(run) === null ? [] : [[figure(run) ?? 0, { run: run.id }] as const],
    ),
  });
  const states = ['queued', 'running', 'pass', 'fail', 'error', 'skipped'] as const;
  return [
    { name: 'evalq_workers', type: 'gauge', help: 'Live workers.', samples: [[workers.length]] },
    { name: 'evalq_runs', type: 'gauge', help: 'Unfinished runs.', samples: [[runs.length]] },
    {
      name: 'evalq_run_trials',
      type: 'gauge',
      help: 'Trials of an unfinished run.',
      samples: runs.flatMap((run) => states.map((state) => [run[state], { run: run.id, state }] as const)),
    },
    byRun('evalq_run_spent_usd', 'What an unfinished run has spent.', (run) => run.spent_usd),
    byRun('evalq_run_reserved_usd', 'What its open requests may still cost.', (run) => run.reserved_usd),
    byRun('evalq_run_max_cost_usd', 'Its cap.', (run) => run.max_cost_usd),
  ];
}
