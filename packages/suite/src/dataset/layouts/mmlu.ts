import { errorAt } from '../../place.ts';
import { fieldOf, type Row, textOf } from '../row.ts';

const LETTERS = ['A', 'B', 'C', 'D'];

/** Gives `question`, `A` to `D`, and `answer` as a letter, whichever way a copy of MMLU holds them. */
export function mmluRows(rows: readonly Row[]): Row[] {
  // `columns` names the cells by position, so a copy's own header arrives as a row.
  const [first] = rows;
  const hasHeader = first !== undefined && /^(answer|label|target)$/i.test(textOf(fieldOf(first, 'answer')));
  return rows.slice(hasHeader ? 1 : 0).map((row, index) => {
    const options = LETTERS.map((letter, at) => [
      letter,
      fieldOf(row, letter) ?? fieldOf(row, `choices.${at}`),
    ]);
    const fields = { ...row.fields, ...Object.fromEntries(options), answer: letterOf(row) };
    return { ...row, number: index + 1, fields };
  });
}

function letterOf(row: Row): string {
  const answer = textOf(fieldOf(row, 'answer')).trim().toUpperCase();
  const letter = LETTERS.find((candidate, index) => answer === candidate || answer === String(index));
  if (letter) return letter;
  throw errorAt(row, 'an MMLU row ends with its answer, A to D or 0 to 3, and this one does not');
}
