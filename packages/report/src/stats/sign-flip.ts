import { groupBy } from '../group-by.ts';
import { countOf, EPSILON, sumOf } from '../numbers.ts';
import { logGamma } from './distributions.ts';
import { seededRandom } from './seeded-random.ts';

/** Steps of arithmetic that an exact test may take before sampling stands in for it. */
const EXACT_STEPS = 2_000_000;
const SAMPLES = 19_999;
const NEGLIGIBLE = 1e-18;
const SMALLEST_P = 1e-12;

/** One case's change in pass share: `change / of`, in whole numbers so that ties stay ties. */
export interface Change {
  change: number;
  of: number;
}

export function addChanges(a: Change, b: Change): Change {
  const of = a.of * (b.of / gcd(a.of, b.of));
  return { change: a.change * (of / a.of) + b.change * (of / b.of), of };
}

export interface Tails {
  /** The chance of a total this low, were each change as likely to have gone the other way. */
  fall: number;
  rise: number;
  method: 'exact' | 'sampled';
}

/** The cases that changed by the same amount; `chances` is for each number of them that could have risen. */
interface Group {
  size: number;
  of: number;
  rose: number;
  chances: { rose: number; chance: number }[];
}

/** The paired permutation test. Cases that did not change say nothing about the direction. */
export function signFlip(changes: readonly Change[]): Tails {
  const moved = changes.filter(({ change }) => change !== 0);
  const groups = [...groupBy(moved, ({ change, of }) => Math.abs(change) / of).values()].map((group) => {
    const [size, of] = [Math.abs(group[0].change), group[0].of];
    const rose = countOf(group, ({ change }) => change > 0);
    return { size: size / gcd(size, of), of: of / gcd(size, of), rose, chances: coinTosses(group.length) };
  });
  const { fall, rise, method } = exactTails(groups) ?? sampledTails(groups);
  const bounded = (p: number) => Math.min(1, Math.max(SMALLEST_P, Number(p.toPrecision(8))));
  return { fall: bounded(fall), rise: bounded(rise), method };
}

/** Convolves the groups on the lattice of their common denominator, unless that is too fine. */
function exactTails(groups: readonly Group[]): Tails | undefined {
  let scale = 1;
  for (const { of } of groups) {
    scale *= of / gcd(scale, of);
    if (scale > 2 ** 32) return undefined;
  }
  const step = ({ size, of }: Group) => size * (scale / of);
  let totals = new Map([[0, 1]]);
  let steps = 0;
  for (const group of groups) {
    steps += totals.size * group.chances.length;
    if (steps > EXACT_STEPS) return undefined;
    const next = new Map<number, number>();
    for (const [total, before] of totals) {
      for (const { rose, chance } of group.chances) {
        const reached = total + rose * step(group);
        if (before * chance > NEGLIGIBLE) next.set(reached, (next.get(reached) ?? 0) + before * chance);
      }
    }
    totals = next;
  }
  const observed = sumOf(groups, (group) => group.rose * step(group));
  return {
    fall: sumOf([...totals], ([total, chance]) => (total <= observed ? chance : 0)),
    rise: sumOf([...totals], ([total, chance]) => (total >= observed ? chance : 0)),
    method: 'exact',
  };
}

function sampledTails(groups: readonly Group[]): Tails {
  const random = seededRandom(1);
  const draw = ({ chances }: Group) => {
    let left = random();
    for (const { rose, chance } of chances) {
      left -= chance;
      if (left < 0) return rose;
    }
    return chances[0]?.rose ?? 0;
  };
  // The observed signs count as one more sample, which keeps the test valid.
  let [fall, rise] = [1, 1];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const gap = sumOf(groups, (group) => ((draw(group) - group.rose) * group.size) / group.of);
    if (gap <= EPSILON) fall++;
    if (gap >= -EPSILON) rise++;
  }
  return { fall: fall / (SAMPLES + 1), rise: rise / (SAMPLES + 1), method: 'sampled' };
}

/** The binomial distribution of fair coins, likeliest outcome first. */
function coinTosses(coins: number): Group['chances'] {
  const logWays = (heads: number) => -logGamma(heads + 1) - logGamma(coins - heads + 1);
  const outcomes = Array.from({ length: coins + 1 }, (_, rose) => ({
    rose,
    chance: Math.exp(logWays(rose) - logWays(Math.floor(coins / 2))),
  })).filter(({ chance }) => chance > NEGLIGIBLE);
  const whole = sumOf(outcomes, ({ chance }) => chance);
  return outcomes
    .map(({ rose, chance }) => ({ rose, chance: chance / whole }))
    .sort((a, b) => b.chance - a.chance);
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
