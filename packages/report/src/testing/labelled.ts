import { seededRandom } from '../stats/seeded-random.ts';

const random = seededRandom(18);

/** A scripted judge's scores, in twentieths, and the labels that they loosely follow. */
export const SEEDED_SCORES = Array.from({ length: 300 }, () => {
  const label = random() < 0.6;
  return { label, score: Math.round(20 * (Number(label) * 0.3 + 0.35 * (random() + random()))) / 20 };
});
