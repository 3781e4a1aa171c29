import { type CheckOutcome, isFailure, isSystematic } from './outcome.ts';

/**
 * Joins outcomes in three-valued logic: a doubt survives only where it could change the result. The exception
 * is a fault of the set-up or of a grader: it recurs, so counting only those that failed would skew the rate.
 */
export function combine(
  rule: 'all' | 'any',
  outcomes: readonly CheckOutcome[],
): Pick<CheckOutcome, 'passed' | 'doubt'> {
  const passes = ({ passed }: CheckOutcome) => passed;
  if (rule === 'all' ? outcomes.every(passes) : outcomes.some(passes)) return { passed: true };
  const doubts = outcomes.flatMap(({ doubt }) => doubt ?? []);
  const failedAnyway = rule === 'all' && outcomes.some(isFailure);
  const doubt = doubts.find(isSystematic) ?? (failedAnyway ? undefined : doubts[0]);
  return { passed: false, doubt };
}
