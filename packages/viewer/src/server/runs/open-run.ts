import type { IndexedCell, RunIndex } from '../../data/run-index.ts';
import type { RunOverview, RunState } from '../../data/source.ts';

/** What the viewer holds of one run. */
export interface OpenRun {
  /** For the cache's bound: about how many cases' worth of memory it takes. */
  readonly size: number;
  /** Changes whenever `overview` would, though the run's files have not. */
  readonly revision: string;
  /** Takes in the records that have been stored since the last call. */
  refresh(): Promise<void>;
  overview(state: RunState): RunOverview;
  /** Its overview may be out of date. */
  index(): RunIndex;
  /** The cells whose answers, errors or details hold this word. */
  search(word: string): Promise<ReadonlySet<IndexedCell>>;
}
