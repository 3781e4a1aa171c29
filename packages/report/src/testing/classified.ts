import { grade, parse } from '@evalq/checks/testing/grading';
import { seededRandom } from '../stats/seeded-random.ts';
import { aReport } from './runs.ts';

export const LABELS = ['billing', 'bug', 'not a bug', 'refund', 'spam'];

const random = seededRandom(15);
const pick = (choices) => choices[Math.floor(random() * choices.length)];

/** Scripted answers, each with the label that it was written to give. No case expects `spam`. */
export const SEEDED_ANSWERS = Array.from({ length: 500 }, () => {
  const expected = pick(['billing', ...LABELS.slice(0, 4)]);
  const given = random() < 0.6 ? expected : pick([...LABELS, '(none)', '(several)']);
  const styles = [
    given,
    `**${given.toUpperCase()}**.`,
    `Label: ${given}`,
    `I would file this under ${given}, I think.`,
  ];
  const answer =
    { '(none)': 'Hard to say.', '(several)': 'Either billing or refund.' }[given] ?? pick(styles);
  return { expected, given, answer };
});

export async function classifiedReport(answers, manifest = {}) {
  const written = answers.map(({ expected }) => ({ name: 'intent', classify: { expected, labels: LABELS } }));
  const grades = await Promise.all(answers.map(({ answer }, index) => grade(written[index], answer)));
  return aReport(
    grades.map(({ status }) => status[0]),
    {
      manifest,
      each: (index) => ({ checks: parse(written[index]) }),
      record: (_, { index }) => grades[index],
    },
  );
}
