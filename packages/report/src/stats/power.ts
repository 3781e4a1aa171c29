import { meanOf, sumOf } from '../numbers.ts';
import type { Measure, Outcomes } from './differences.ts';
import { tCritical } from './distributions.ts';
import { samplesOf } from './samples.ts';
import { ALPHA, casesNeeded } from './significance.ts';

/** The normal distribution's 80th percentile: the gate is to find the fall four times in five. */
const POWER_Z = 0.8416;

/** A case of the baseline, with the group that it now has. */
export interface PlannedCase extends Outcomes {
  /** How many trials both sides have. The test must hold on those. */
  shared: number;
}

interface Design {
  measure: Measure;
  /** The targets that share the 5%. */
  tests: number;
  /** How many times as many cases like these, and trials of each. */
  timesCases: number;
  timesTrials: number;
}

/**
 * The smallest fall of the mean that the significant gate finds 80% of the time, if each case loses the same share
 * of its passes. It is the normal approximation to the sign-flip test. Null where even a fall to zero would not do.
 */
export function detectableFall(
  cases: readonly PlannedCase[],
  { measure, tests, timesCases, timesTrials }: Design,
): number | null {
  const values = cases.map(({ trials }) =>
    trials.map(({ status, score }) => (measure === 'score' ? score : Number(status === 'pass'))),
  );
  const overall = meanOf(values, (own) => meanOf(own, (value) => value) ?? 0) ?? 0;
  const moments = cases.map(({ group, shared }, index) => ({
    group,
    trials: shared * timesTrials,
    ...momentsOf(values[index] ?? [], overall),
  }));
  const samples = samplesOf(moments, ({ group }) => group);
  const total = (of: (own: (typeof moments)[number]) => number) => timesCases * sumOf(moments, of);
  const mean = total((own) => own.mean);
  const perTrial = {
    square: total((own) => own.square / own.trials),
    meanSquared: total((own) => own.meanSquared / own.trials),
  };
  const crossTerms =
    timesCases *
    sumOf(samples, (own) => sumOf(own, (one) => one.mean) ** 2 - sumOf(own, (one) => one.mean ** 2));
  const samplesSquared = total((own) => own.meanSquared) + crossTerms;
  const continuity = measure === 'pass' ? (meanOf(moments, (own) => 1 / own.trials) ?? 0) : 0;
  const critical = tCritical((2 * ALPHA) / tests, 10_000);
  if (samples.length * timesCases < casesNeeded(tests)) return null;

  for (let step = 1; step <= 1000; step++) {
    const lost = step / 1000;
    const noiseOf = (kept: number) => kept * perTrial.square - kept ** 2 * perTrial.meanSquared;
    const noise = Math.max(0, noiseOf(1) + noiseOf(1 - lost));
    const bar = critical * Math.sqrt(noise + lost ** 2 * samplesSquared) + continuity;
    if (mean > 0 && lost * mean - bar >= POWER_Z * Math.sqrt(noise)) return lost * overall;
  }
  return null;
}

/** `meanSquared` is unbiased. One trial cannot give it, so such cases are taken as all alike, the noisiest reading. */
function momentsOf(values: readonly number[], overall: number) {
  const [count, sum, squares] = [
    values.length,
    sumOf(values, (value) => value),
    sumOf(values, (value) => value ** 2),
  ];
  const meanSquared = count > 1 ? (sum ** 2 - squares) / (count * (count - 1)) : overall ** 2;
  return { mean: sum / count, square: squares / count, meanSquared };
}
