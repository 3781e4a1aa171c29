import picomatch from 'picomatch/posix.js';
import type { IndexedCell, IndexedRow } from './run-index.ts';

/** Whether one target's answers to a case hold a word, which is in lower case. */
export type AnswerSearch = (word: string, cell: IndexedCell) => boolean;

/** In lower case. Double quotes keep a phrase together. */
export function termsOf(search = ''): string[] {
  return (search.toLowerCase().match(/(?:[^\s"]|"[^"]*"?)+/g) ?? [])
    .map((term) => term.replaceAll('"', ''))
    .filter(Boolean);
}

/** The terms that are looked for in answers. */
export function wordsOf(search?: string): string[] {
  return termsOf(search).filter((term) => !term.startsWith('tag:'));
}

/** Every term must hold: `tag:x`, a glob over the key or the id, or a word of the case or of its answers. */
export function caseMatcher(
  search: string | undefined,
  answerHas?: AnswerSearch,
): (row: IndexedRow, cells: readonly IndexedCell[]) => boolean {
  const tests = termsOf(search).map((term) => {
    if (term.startsWith('tag:'))
      return ({ tags }: IndexedRow) => tags?.some((tag) => tag.toLowerCase() === term.slice(4)) ?? false;
    const glob = /[*?[{]/.test(term)
      ? picomatch(term, { dot: true, nonegate: true, nocase: true })
      : undefined;
    const has = (text?: string) => text?.toLowerCase().includes(term);
    return ({ key, description, tags }: IndexedRow, cells: readonly IndexedCell[]) =>
      has(key) ||
      has(description) ||
      tags?.some(has) ||
      glob?.(term.includes('/') ? key : key.slice(key.indexOf('/') + 1)) ||
      cells.some((cell) => cell.text?.includes(term) || answerHas?.(term, cell));
  });
  return (row, cells) => tests.every((holds) => holds(row, cells));
}
