import type { Money } from '@evalq/core';
import type { ChunkedPayload } from '@evalq/queue';
import { type HistoryQuery, readHistory } from '@evalq/store/history';
import { readResults, type Transcripts } from '@evalq/store/read-results';
import { StoredRun } from '@evalq/store/stored-run';
import { fireSchedule } from './fire-schedule.ts';
import { packResults } from './results-parcel.ts';
import { resumeRun } from './resume-run.ts';
import type { RunCollection } from './run-collection.ts';

export type Question =
  | { ask: 'results'; run: string; transcripts: Transcripts }
  | { ask: 'history'; query: HistoryQuery }
  | { ask: 'resume'; run: string; maxCost?: Money }
  | { ask: 'trigger'; schedule: string; at: string };

export async function answer(
  runs: RunCollection,
  question: Question,
): Promise<ChunkedPayload<unknown, unknown>> {
  const { dataDir } = runs.services;
  switch (question.ask) {
    case 'results':
      return packResults(await readResults(new StoredRun(dataDir, question.run), question.transcripts));
    case 'history':
      return { head: null, rows: await readHistory(dataDir, question.query) };
    case 'resume':
      await resumeRun(runs, question.run, question.maxCost);
      return { head: null, rows: [] };
    case 'trigger':
      return { head: await fireSchedule(runs.services, question.schedule, new Date(question.at)), rows: [] };
    default:
      throw new Error('the collector is older than this command; upgrade evalq there');
  }
}
