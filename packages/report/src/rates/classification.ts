import { meanOf, ratio, sumOf } from '../numbers.ts';
import type { Classification } from '../report.ts';
import type { CheckTally } from './check-tallies.ts';

/** As many as one check can list. Rows with labels of their own can have more, and get no matrix. */
const MOST_LABELS = 300;

/** Over the labels that were expected or given. An answer with no label, or several, lowers only recall. */
export function classificationOf(tallies: readonly CheckTally[]): Classification | undefined {
  const answers = tallies.flatMap(({ expected, trials }) =>
    expected === undefined
      ? []
      : trials.flatMap(({ predicted }) => (predicted ? { expected, predicted } : [])),
  );
  const seen = answers.flatMap(({ expected, predicted }) => [
    expected,
    ...(predicted.length === 1 ? predicted : []),
  ]);
  const names = [...new Set(seen)].sort();
  if (names.length === 0 || names.length > MOST_LABELS) return undefined;

  const matrix = names.map(() => new Array<number>(names.length + 2).fill(0));
  for (const { expected, predicted } of answers) {
    const row = matrix[names.indexOf(expected)] ?? [];
    const column =
      predicted.length === 1
        ? names.indexOf(predicted[0] ?? '')
        : names.length + Number(predicted.length > 1);
    row[column] = (row[column] ?? 0) + 1;
  }
  const labels = names.map((label, index) => {
    const right = matrix[index]?.[index] ?? 0;
    const support = sumOf(matrix[index] ?? [], (count) => count);
    const given = sumOf(matrix, (row) => row[index] ?? 0);
    const [precision, recall] = [ratio(right, given) ?? 0, ratio(right, support) ?? 0];
    return { label, support, precision, recall, f1: (2 * right) / (support + given) };
  });
  return {
    labels,
    matrix,
    macro_f1: meanOf(labels, ({ f1 }) => f1) ?? 0,
    weighted_f1: sumOf(labels, ({ f1, support }) => f1 * support) / answers.length,
  };
}
