import { groupBy } from '../group-by.ts';
import { clamp, countOf } from '../numbers.ts';
import { shareInterval } from '../stats/share-interval.ts';

/** A trial in which the check was decided. */
export interface Graded {
  /** Its case or group. The trials of one count as one sample. */
  sample: string;
  passed: boolean;
  score: number;
}

export interface Labelled extends Graded {
  /** What the user says that the verdict should be. */
  label: boolean;
}

export interface Interval {
  value: number;
  low: number;
  high: number;
}

export function shareOf<T extends Graded>(
  trials: readonly T[],
  holds: (trial: T) => boolean,
): Interval | null {
  if (trials.length === 0) return null;
  const { value, low, high } = shareInterval(
    trials.map((trial) => ({ value: Number(holds(trial)), cases: 1, draws: 1, group: trial.sample })),
  );
  return { value, low, high };
}

/** A figure is null where the labels cannot give it, as specificity with no failing label. */
export function agreementOf(trials: readonly Labelled[]) {
  const having = (label: boolean, passed: boolean) =>
    countOf(trials, (trial) => trial.label === label && trial.passed === passed);
  const agrees = ({ label, passed }: Labelled) => label === passed;
  const agreement = shareOf(trials, agrees);
  return {
    confusion: {
      true_pass: having(true, true),
      false_fail: having(true, false),
      false_pass: having(false, true),
      true_fail: having(false, false),
    },
    agreement,
    kappa: agreement && kappaOf(trials, agreement),
    sensitivity: shareOf(
      trials.filter(({ label }) => label),
      agrees,
    ),
    specificity: shareOf(
      trials.filter(({ label }) => !label),
      agrees,
    ),
    best_threshold: bestThreshold(trials),
  };
}

/** As in Cohen (1960), the interval is that of the agreement, with the agreement by chance held fixed. */
function kappaOf(trials: readonly Labelled[], { value, low, high }: Interval): Interval | null {
  const byUser = countOf(trials, ({ label }) => label) / trials.length;
  const byCheck = countOf(trials, ({ passed }) => passed) / trials.length;
  const chance = byUser * byCheck + (1 - byUser) * (1 - byCheck);
  const kappa = (agreement: number) => Math.max(-1, (agreement - chance) / (1 - chance));
  return chance < 1 ? { value: kappa(value), low: kappa(low), high: kappa(high) } : null;
}

/** The least passing score with the highest sensitivity plus specificity (Youden's J). Null without partial scores. */
function bestThreshold(trials: readonly Labelled[]) {
  const good = countOf(trials, ({ label }) => label);
  const bad = trials.length - good;
  if (good === 0 || bad === 0 || trials.every(({ score }) => score === 0 || score === 1)) return null;
  let [goodPassed, badPassed] = [0, 0];
  let best: { threshold: number; merit: number; goodPassed: number; badPassed: number } | undefined;
  for (const [threshold, own] of [...groupBy(trials, ({ score }) => score)].sort(([a], [b]) => b - a)) {
    goodPassed += countOf(own, ({ label }) => label);
    badPassed += countOf(own, ({ label }) => !label);
    // J times both counts, which keeps ties exact.
    const merit = goodPassed * bad - badPassed * good;
    if (merit > (best?.merit ?? 0)) best = { threshold, merit, goodPassed, badPassed };
  }
  if (!best) return null;
  return {
    threshold: best.threshold,
    agreement: (best.goodPassed + bad - best.badPassed) / trials.length,
    sensitivity: best.goodPassed / good,
    specificity: 1 - best.badPassed / bad,
  };
}

/**
 * The rate that the user would find by labelling every trial. The check's passes and its failures each count at the
 * share of them that the user passed (Tenenbein's double sampling), so either may be labelled more often than the
 * other. The three intervals are joined by Zou and Donner's MOVER. Null until both kinds have a label.
 */
export function correctedRate(measured: Interval, labelled: readonly Labelled[]): Interval | null {
  const [ofPasses, ofFailures] = [true, false].map((passed) => {
    const weight = passed ? measured.value : 1 - measured.value;
    const share = shareOf(
      labelled.filter((trial) => trial.passed === passed),
      ({ label }) => label,
    );
    // Where the check never gave this verdict, nothing is known of it, and it weighs nothing.
    const unseen = weight === 0 ? { value: Number(passed), low: 0, high: 1 } : null;
    return { weight, share: share ?? unseen };
  });
  if (!ofPasses?.share || !ofFailures?.share) return null;
  const value = ofPasses.weight * ofPasses.share.value + ofFailures.weight * ofFailures.share.value;
  const terms = [
    { weight: ofPasses.weight, ...ofPasses.share },
    { weight: ofFailures.weight, ...ofFailures.share },
    { weight: ofPasses.share.value - ofFailures.share.value, ...measured },
  ].map(({ weight, value, low, high }) => [weight * (low - value), weight * (high - value)]);
  const reach = (end: typeof Math.min) => Math.hypot(...terms.map((ends) => end(...ends)));
  return { value, low: clamp(value - reach(Math.min), 0, 1), high: clamp(value + reach(Math.max), 0, 1) };
}
