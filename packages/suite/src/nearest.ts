import { closest, distance } from 'fastest-levenshtein';

/** The end of a message about an unknown word: the one that was probably meant, or else all that are known. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return 'there are none';
  const typed = word.slice(0, 100).toLowerCase();
  const spelled = closest(typed, known);
  if (isNear(typed, spelled)) return `did you mean "${spelled}"?`;
  const related = known.find((name) => typed.length > 2 && name.toLowerCase().includes(typed));
  const listed = (known.length > 60 ? [...known.slice(0, 60), '…'] : known).join(', ');
  return related ? `the nearest is "${related}", of ${listed}` : `choose from ${listed}`;
}

/** Whether one could be a typo for the other. */
export function isNear(typed: string, known: string): boolean {
  const edits = distance(typed.toLowerCase(), known.toLowerCase());
  return edits <= Math.max(2, typed.length / 3) && edits < Math.max(typed.length, known.length);
}

/** What other tools call the keys of suites and cases. */
const SYNONYMS: Record<string, string[]> = {
  prompt: ['input', 'question', 'query', 'messages'],
  checks: ['assert', 'asserts', 'assertions', 'expect', 'expected', 'scorers', 'graders'],
  solution: ['answer', 'ideal', 'reference'],
  dataset: ['vars', 'data', 'rows'],
  cases: ['tests', 'tasks', 'samples'],
  trials: ['repeat', 'epochs', 'runs'],
  max_output_tokens: ['max_tokens'],
  id: ['name'],
};

export function suggestKey(key: string, known: readonly string[]): string {
  const meant = known.find((name) => SYNONYMS[name]?.includes(key.toLowerCase()));
  return meant ? `did you mean "${meant}"?` : suggest(key, known);
}
