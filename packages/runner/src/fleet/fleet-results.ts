import type { Question, ResultsParcel } from '@evalq/collector';
import { unpackResults } from '@evalq/collector/results-parcel';
import { askCollector, type ChunkedPayload, readPayload } from '@evalq/queue';
import type { Results, Transcripts } from '@evalq/store/read-results';
import type { Fleet } from './with-fleet.ts';

export function ask<Head = null, Row = never>(
  { redis, events }: Fleet,
  question: Question,
): Promise<ChunkedPayload<Head, Row>> {
  return askCollector(redis, events, question);
}

/** From the report that the collector published, while that is in Redis; otherwise from the collector. */
export async function fleetResults(fleet: Fleet, run: string, transcripts: Transcripts): Promise<Results> {
  type Parts = [ResultsParcel['head'], ResultsParcel['rows'][number]];
  const published = transcripts ? undefined : await readPayload<Parts[0], Parts[1]>(fleet.redis, run);
  return unpackResults(
    published ?? (await ask<Parts[0], Parts[1]>(fleet, { ask: 'results', run, transcripts })),
  );
}
