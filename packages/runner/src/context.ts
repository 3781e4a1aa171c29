import type { Functions } from '@evalq/worker';
import type { RunView } from './run-view.ts';

/**
 * `progress` comes each time that the run's status is read. `cancelling`: the caller's signal has stopped it. `elsewhere`: another
 * process runs it without a fleet, and only that one sees its progress.
 */
export type RunEvent =
  | { type: 'progress'; status: RunView }
  | { type: 'notice' | 'warning'; message: string }
  | { type: 'cancelling' }
  | { type: 'elsewhere'; id: string };

/** All that the runner knows of the process that it runs in. */
export interface Context {
  cwd: string;
  env: NodeJS.ProcessEnv;
  emit(event: RunEvent): void;
  /** Called just before a run starts or resumes. The run is cancelled when the signal aborts. */
  cancelSignal(): AbortSignal;
  /** Only for a run in this process. */
  functions?: Functions;
  /** How often a run's progress is read. Default: once a second. */
  progressEveryMs?: number;
}
