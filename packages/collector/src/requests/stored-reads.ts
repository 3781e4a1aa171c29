import { awaitsJudge, UsageError } from '@evalq/core';
import type { ChunkedPayload } from '@evalq/queue';
import type { Cursor } from '@evalq/store/read-lines';
import { RunReader, type TrialIdentity } from '@evalq/store/run-reader';
import { DiskSource } from '@evalq/store/run-source';
import { StoredRun } from '@evalq/store/stored-run';

/** The methods of `RunSource`, and `storedTrial`, with which a worker gets the evidence that it is to grade again. */
export type StoredRead =
  | { type: 'manifest'; run: string }
  | { type: 'blob'; run: string; hash: string }
  | { type: 'records'; run: string; from: Cursor }
  | { type: 'contents'; run: string; hashes: readonly string[] }
  | { type: 'storedTrial'; trial: TrialIdentity; resumed?: string; earlier?: string };

const IDLE_MS = 30_000;

export function requireRun(dataDir: string, id: string): StoredRun {
  const run = new StoredRun(dataDir, id);
  if (run.exists) return run;
  throw new UsageError(`The collector has no run ${id}. \`evalq history\` lists the runs.`);
}

/** Serves stored runs to processes that do not share the collector's disk. A run's index is kept while it is in use. */
export class StoredReads {
  private readonly open = new Map<string, { reader: RunReader; idle: NodeJS.Timeout }>();

  constructor(private readonly dataDir: string) {}

  async answer(request: StoredRead): Promise<ChunkedPayload<unknown, unknown>> {
    if (request.type === 'storedTrial') return this.storedTrial(request);
    const { source } = this.reader(request.run);
    if (request.type === 'manifest') {
      const { cases, ...spec } = await source.manifest();
      return { head: spec, rows: cases };
    }
    if (request.type === 'blob')
      return { head: null, rows: [(await source.blob(request.hash)).toString('base64')] };
    if (request.type === 'records') {
      const { records, next } = await source.records(request.from);
      return { head: next, rows: records };
    }
    return {
      head: null,
      rows: (await source.contents(request.hashes)).map((bytes) => bytes.toString('base64')),
    };
  }

  private async storedTrial({ trial, resumed, earlier }: Extract<StoredRead, { type: 'storedTrial' }>) {
    for (const id of [resumed, earlier].filter((id) => id !== undefined)) {
      const reader = this.reader(id);
      await reader.refresh();
      const record = reader.recordToRegrade(trial);
      if (!record || (id === resumed && !awaitsJudge(record))) continue;
      const rows: [string, string | undefined][] = [];
      for (const hash of Object.values(record.contents ?? {})) {
        rows.push([hash, (await reader.source.contents([hash]))[0]?.toString('base64')]);
      }
      return { head: record, rows };
    }
    throw new UsageError(`run ${earlier ?? resumed} has no record of it`);
  }

  private reader(id: string): RunReader {
    const run = requireRun(this.dataDir, id);
    let entry = this.open.get(id);
    if (!entry) {
      const idle = setTimeout(() => this.open.delete(id), IDLE_MS).unref();
      entry = { reader: new RunReader(new DiskSource(run)), idle };
      this.open.set(id, entry);
    }
    entry.idle.refresh();
    return entry.reader;
  }
}
