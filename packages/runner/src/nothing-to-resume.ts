import type { Results } from '@evalq/store/read-results';
import type { Context } from './context.ts';

/** True, with a notice, for a finished run whose trials all count. `resume` leaves such a run exactly as it is. */
export function nothingToResume({ finished, report }: Results, { emit }: Context): boolean {
  if (!finished || report.summary.counted_trials < report.summary.planned_trials) return false;
  emit({ type: 'notice', message: `Every trial of run ${report.run_id} counts already, so nothing is run.` });
  return true;
}
