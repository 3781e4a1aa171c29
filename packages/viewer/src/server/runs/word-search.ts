import type { LinePage } from '@evalq/store/archive/archive';
import type { Cursor } from '@evalq/store/read-lines';
import type { IndexedCell } from '../../data/run-index.ts';
import { readPages } from './read-pages.ts';

/** In one search. So many are remembered, since a search is asked again at each change of a run. */
export const MOST_WORDS = 8;

interface Found {
  cells: Set<IndexedCell>;
  /** How far the file has been searched. */
  end: Cursor;
}

/** Answers stay on disk, and are scanned there. For a recent word, only the lines that are new are scanned. */
export class WordSearch {
  private readonly recent = new Map<string, Found>();

  /** `cellOfLine` has the cell of each line after `start`. It grows while the run is going. */
  constructor(
    private readonly scan: (word: string, from: Cursor) => Promise<LinePage<number>>,
    private readonly start: Cursor,
    private readonly cellOfLine: readonly (IndexedCell | undefined)[],
  ) {}

  /** `catchUp` must extend `cellOfLine` to the end of the file. */
  async find(word: string, catchUp?: () => Promise<void>): Promise<ReadonlySet<IndexedCell>> {
    const found = this.recent.get(word) ?? { cells: new Set(), end: this.start };
    this.recent.delete(word);
    this.recent.set(word, found);
    const [oldest = ''] = this.recent.keys();
    if (this.recent.size > MOST_WORDS) this.recent.delete(oldest);

    const pages: number[][] = [];
    const end = await readPages(
      found.end,
      (from) => this.scan(word, from),
      ({ items }) => pages.push(items),
    );
    await catchUp?.();
    for (const line of pages.flat()) {
      const cell = this.cellOfLine[line - this.start.line - 1];
      if (cell) found.cells.add(cell);
    }
    found.end = end;
    return found.cells;
  }
}
