import type { Manifest, TrialRecord } from '@evalq/core';
import { compress } from '@evalq/core/contents';
import { evidenceOfV1 } from '@evalq/core/format-1';
import { ContentIndex, readRange } from '../content-log.ts';
import type { StoredRun } from '../stored-run.ts';
import type { Cursor } from './read-lines.ts';
import { placeInRecords, readRecords } from './read-records.ts';

/** The reads that `RunReader` is made of. Each answer is small enough to pass through Redis. */
export interface RunSource {
  manifest(): Promise<Manifest>;
  /** One of the manifest's `blobs`. */
  blob(hash: string): Promise<Buffer>;
  /** Some of the records after `from`, in the order of their arrival; none only if there are no more yet. */
  records(from: Cursor): Promise<{ records: TrialRecord[]; next: Cursor }>;
  /** The first few of these contents, and at least one, still compressed. */
  contents(hashes: readonly string[]): Promise<Buffer[]>;
}

const PAGE_BYTES = 4 << 20;

export class DiskSource implements RunSource {
  constructor(
    private readonly run: StoredRun,
    private readonly index: Pick<ContentIndex, 'read'> = new ContentIndex(run.evidencePath),
  ) {}

  manifest(): Promise<Manifest> {
    return this.run.manifest();
  }

  blob(hash: string): Promise<Buffer> {
    return this.run.readBlob(hash);
  }

  async records(from: Cursor) {
    const records: TrialRecord[] = [];
    const take = (record: TrialRecord) => records.push(record);
    return { records, next: await readRecords(this.run.recordsPath, take, { from, maxBytes: PAGE_BYTES }) };
  }

  async contents(hashes: readonly string[]): Promise<Buffer[]> {
    const found: Buffer[] = [];
    let room = PAGE_BYTES;
    for (const hash of hashes) {
      const bytes = await this.content(hash);
      found.push(bytes);
      room -= bytes.length;
      if (room <= 0) break;
    }
    return found;
  }

  private async content(hash: string): Promise<Buffer> {
    const place = placeInRecords(hash);
    if (!place) return this.index.read(hash);
    const line = await readRange(this.run.recordsPath, place.offset, place.length);
    return (await compress(JSON.stringify(evidenceOfV1(JSON.parse(line.toString()))))).bytes;
  }
}
