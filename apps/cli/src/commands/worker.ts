import type { SandboxMode } from '@evalq/core';
import { UsageError } from '@evalq/core';
import { loadHttpClient } from '@evalq/models/transport';
import { executionSettings } from '@evalq/runner/execution-settings';
import type { ExecutionOptions } from '@evalq/runner/options';
import { loadProject } from '@evalq/runner/project';
import { startWorker, type Worker } from '@evalq/worker';
import { terminalContext } from '../context.ts';
import type { ServiceFlags } from '../flags/types.ts';
import { easeHeapLimitWhileSmall } from '../heap-growth.ts';
import type { Metric } from '../service/endpoints.ts';
import { runService } from '../service/run-service.ts';

type Flags = ServiceFlags & ExecutionOptions & { lockTimeout: number; grace: number; sandbox?: SandboxMode };

const SHORTEST_LOCK_MS = 1000;

export async function worker(flags: Flags): Promise<number> {
  if (flags.lockTimeout < SHORTEST_LOCK_MS) {
    throw new UsageError(
      '--lock-timeout is too short for a busy worker to keep its trials. Give at least 1s.',
    );
  }
  const { providers, secrets, keys } = await loadProject(flags, terminalContext());
  const settings = {
    ...executionSettings(flags, process.env),
    providers,
    secrets,
    lockTimeoutMs: flags.lockTimeout,
    sandbox: flags.sandbox ?? 'auto',
  };

  return runService({ name: 'worker', flags, keys, graceMs: flags.grace }, async (fleet) => {
    // Now, or every worker of a fleet would load it at once as a run begins.
    await loadHttpClient();
    easeHeapLimitWhileSmall();
    const started = await startWorker(fleet, settings);
    return {
      facts: {
        worker: started.id,
        concurrency: settings.concurrency,
        providers: [...providers.values()].filter(({ ready }) => ready).map(({ name }) => name),
        sandboxes: started.engines.available,
      },
      metrics: async () => metricsOf(started, settings.concurrency),
      stop: (hurry) => started.stop(flags.grace, hurry),
      abandon: () => started.engines.close(),
    };
  });
}

function metricsOf({ figures, engines }: Worker, concurrency: number): Metric[] {
  const { busy, recorded } = figures();
  const dockerUp = Number(engines.available.includes('docker'));
  return [
    {
      name: 'evalq_worker_slots',
      type: 'gauge',
      help: 'Trials that it can run at once.',
      samples: [[concurrency]],
    },
    { name: 'evalq_worker_busy_slots', type: 'gauge', help: 'Trials that it holds.', samples: [[busy]] },
    {
      name: 'evalq_worker_docker_up',
      type: 'gauge',
      help: 'Whether its Docker engine answers.',
      samples: [[dockerUp]],
    },
    {
      name: 'evalq_worker_trials_total',
      type: 'counter',
      help: 'Trials that it has recorded.',
      samples: Object.entries(recorded).map(([status, count]) => [count, { status }]),
    },
  ];
}
