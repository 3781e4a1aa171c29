import type { Money } from '@evalq/core';
import type { ChunkedPayload } from '@evalq/queue';
import { type HistoryQuery, readHistory } from '@evalq/store/history';
import { readResults, type Transcripts } from '@evalq/store/read-results';
import { StoredRun } from '@evalq/store/stored-run';
import type { CollectorServices } from './collected-run.ts';
import { fireSchedule } from './fire-schedule.ts';
import { packResults } from './results-parcel.ts';
import { resumeRun } from './resume-run.ts';

export type Question =
  | { ask: 'results'; run: string; transcripts: Transcripts }
  | { ask: 'history'; query: HistoryQuery }
  | { ask: 'resume'; run: string; maxCost?: Money }
  | { ask: 'trigger'; schedule: string; at: string };

export async function answer(
  services: CollectorServices,
  question: Question,
): Promise<ChunkedPayload<unknown, unknown>> {
  const { redis, dataDir } = services;
  switch (question.ask) {
    case 'results':
      return packResults(await readResults(new StoredRun(dataDir, question.run), question.transcripts));
    case 'history':
      return { head: null, rows: await readHistory(dataDir, question.query) };
    case 'resume':
      await resumeRun(services, question.run, question.maxCost);
      return { head: null, rows: [] };
    case 'trigger':
      return { head: await fireSchedule(redis, question.schedule, new Date(question.at)), rows: [] };
    default:
      throw new Error('the collector is older than this command; upgrade evalq there');
  }
}
