import { clamp, countOf, roundOff, sumOf } from '../numbers.ts';
import type { CaseReport, Difference, TrialReport } from '../report.ts';
import { tCritical } from './distributions.ts';
import { type Change, signFlip, type Tails } from './sign-flip.ts';
import { ALPHA, casesNeeded, holm, isSignificant } from './significance.ts';

/** What a comparison reads of a case, or of one check in it. */
export interface Outcomes extends Pick<CaseReport, 'passed_trials' | 'counted_trials'> {
  trials: readonly Pick<TrialReport, 'status'>[];
}

/** The same case on both sides of a comparison. */
export interface Pair<Side = Outcomes> {
  before: Side;
  after: Side;
}

export type CasePair = Pair<CaseReport>;

/**
 * The paired difference in pass share of each comparison, corrected for there being several; null for one
 * with no cases. Every pair is fully counted. With `oneSided`, "worse" is the significant gate's one-sided call.
 */
export function differences(family: readonly (readonly Pair[])[], oneSided = false): (Difference | null)[] {
  const tested = family.map((pairs) => ({ pairs, tails: test(pairs) }));
  const made = tested.filter(({ pairs }) => pairs.length > 0).map(({ tails }) => tails);
  const [eitherWay, falls] = [holm(made.map(twoSided)), holm(made.map(({ fall }) => fall))];
  return tested.map(({ pairs, tails }) => {
    if (pairs.length === 0) return null;
    const { value, margin } = meanChange(pairs);
    const reach = margin(ALPHA);
    const [p_value, p_fall] = [eitherWay(twoSided(tails)), falls(tails.fall)];
    const shown = isSignificant(p_value) || (oneSided && isSignificant(p_fall));
    return {
      cases: pairs.length,
      value,
      low: clamp(value - reach, -1, 1),
      high: clamp(value + reach, -1, 1),
      p_value,
      p_fall,
      method: tails.method,
      verdict: shown ? (value > 0 ? 'better' : 'worse') : 'not distinguishable',
      smallest_detectable: smallestDetectable(pairs, margin, made.length * (oneSided ? 1 : 2)),
    };
  });
}

function twoSided({ fall, rise }: Tails): number {
  return Math.min(1, 2 * Math.min(fall, rise));
}

function changeOf({ before, after }: Pair): Change {
  return {
    change: after.passed_trials * before.counted_trials - before.passed_trials * after.counted_trials,
    of: before.counted_trials * after.counted_trials,
  };
}

/**
 * Flipping signs is fair only between equal numbers of trials: against a one-trial baseline, a good model
 * shows many small falls and few large rises. So the result must also hold on the trials that both sides have.
 */
function test(pairs: readonly Pair[]): Tails {
  const whole = signFlip(pairs.map(changeOf));
  if (pairs.every(({ before, after }) => before.counted_trials === after.counted_trials)) return whole;
  const even = signFlip(pairs.map(evenChangeOf));
  return {
    fall: Math.max(whole.fall, even.fall),
    rise: Math.max(whole.rise, even.rise),
    method: whole.method === 'exact' ? even.method : 'sampled',
  };
}

function evenChangeOf({ before, after }: Pair): Change {
  const of = Math.min(before.counted_trials, after.counted_trials);
  const passes = (side: Outcomes) =>
    side.counted_trials === of
      ? side.passed_trials
      : countOf(side.trials.slice(0, of), ({ status }) => status === 'pass');
  return { change: passes(after) - passes(before), of };
}

/** A paired t interval. The variance includes one extra case that changed fully, so the width is never zero. */
function meanChange(pairs: readonly Pair[]) {
  const changes = pairs.map(changeOf).map(({ change, of }) => change / of);
  const value = roundOff(sumOf(changes, (change) => change) / changes.length);
  const error = Math.sqrt(sumOf(changes, (change) => (change - value) ** 2) + 1) / changes.length;
  return { value, margin: (alpha: number) => tCritical(alpha, Math.max(1, changes.length - 1)) * error };
}

/** The interval's half-width or, if larger, the change from flipping the fewest cases that can be significant. */
function smallestDetectable(pairs: readonly Pair[], margin: (alpha: number) => number, tails: number) {
  const needed = casesNeeded(tails);
  if (pairs.length < needed) return null;
  const steps = pairs.map(({ before, after }) => 1 / Math.min(before.counted_trials, after.counted_trials));
  const fewest = sumOf(steps.sort((a, b) => a - b).slice(0, needed), (step) => step) / pairs.length;
  return Math.min(1, Math.max(fewest, margin((2 * ALPHA) / tails)));
}
