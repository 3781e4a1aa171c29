import { closest, distance } from 'fastest-levenshtein';

/** The end of a message about an unknown word: the nearest known one, and the rest where that is far off. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return 'there are none';
  const typed = word.slice(0, 100).toLowerCase();
  const related = known.filter((name) => typed.length > 2 && name.toLowerCase().includes(typed));
  const spelled = closest(typed, known);
  if (isNear(typed, spelled)) return `did you mean "${spelled}"?`;
  const listed = known.length > 30 ? [...known.slice(0, 30), '…'] : known;
  return `the nearest is "${related[0] ?? spelled}", of ${listed.join(', ')}`;
}

/** Whether one could be a slip for the other. */
export function isNear(typed: string, known: string): boolean {
  return distance(typed.toLowerCase(), known.toLowerCase()) <= Math.max(2, typed.length / 3);
}
