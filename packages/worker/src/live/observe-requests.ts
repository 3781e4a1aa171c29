import { type ModelRef, modelName } from '@evalq/core';
import type { RequestObserver } from '@evalq/models';
import type { TrialProgress } from '@evalq/trial';
import type { Role } from '@evalq/trial/trial-models';
import type { RequestStats } from './request-stats.ts';

/** Passes what becomes of one model's requests to the trial's progress and the worker's metrics. */
export function observeRequests(
  ref: ModelRef,
  role: Role,
  progress: TrialProgress,
  stats: RequestStats,
): RequestObserver {
  const model = modelName(ref);
  const asking = { phase: role === 'candidate' ? 'provider' : role, model } as const;
  return () => {
    const { update, end } = progress.begin(asking);
    return {
      waiting: (waiting_for, step) => update({ phase: 'waiting', waiting_for, model, step }),
      sent: () => update(asking),
      tried: (outcome) => stats.add(ref, outcome),
      end,
    };
  };
}
