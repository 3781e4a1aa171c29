import type { Report } from '@evalq/report';
import type { Archive, RunHead } from '@evalq/store/archive/archive';
import type { Cursor } from '@evalq/store/read-lines';
import { type IndexedCell, indexRun, type RunIndex, RunIndexer } from '../../data/run-index.ts';
import type { OpenRun } from './open-run.ts';
import { readPages } from './read-pages.ts';
import { SharedValues } from './shared-values.ts';
import { WordSearch } from './word-search.ts';

/** From its stored report, a page of cases at a time. */
export async function openFinishedRun(
  archive: Archive,
  run: string,
  { head, results }: NonNullable<RunHead['report']>,
): Promise<OpenRun> {
  const indexer = new RunIndexer(head, { searchChars: 0 });
  const shared = new SharedValues();
  const cells: IndexedCell[] = [];
  await readPages(
    results,
    (from) => archive.results({ run, from }),
    ({ items }) => {
      for (const result of items) {
        Object.assign(result, { target: shared.of(result.target), tags: shared.of(result.tags) });
        cells.push(indexer.add(result));
      }
    },
  );
  if (cells.length < head.summary.cases)
    throw new Error(`The report of run ${run} has been cut short. Restore it from a backup.`);
  return unchanging(indexer.finish(), cells.length, reportSearch(archive, run, results, cells));
}

/** A baseline that is not among the runs. It has figures, and no text. */
export function openBaseline(report: Report): OpenRun {
  return unchanging(indexRun(report, { searchChars: 0 }), report.cases.length);
}

// These two are functions of their own so that their closures keep neither the indexer nor the report.

function reportSearch(archive: Archive, run: string, start: Cursor, cells: IndexedCell[]) {
  return new WordSearch(
    (word, from) => archive.search({ run, file: 'report.json', word, from }),
    start,
    cells,
  );
}

function unchanging(index: RunIndex, size: number, words?: WordSearch): OpenRun {
  return {
    size,
    revision: '',
    refresh: async () => {},
    overview: () => index.overview,
    index: () => index,
    search: async (word) => (await words?.find(word)) ?? new Set(),
  };
}
