import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Lane, Manifest, RunOutcome, Submission } from '@evalq/core';
import { UsageError } from '@evalq/core';
import type { HistoryEntry, Report } from '@evalq/report';
import { jsonPieces } from './json-pieces.ts';
import { requireKnownSchema } from './known-schema.ts';
import { isRunId } from './run-id.ts';
import { syncDirectory, writeDurably } from './write-durably.ts';

/** What `history` and a schedule's next run need of a finished run, without opening its records. */
export interface RunSummary {
  schema: 1;
  schedule?: string;
  /** The run that it was compared with. */
  baseline_run?: string;
  /** Within its `--max-incomplete`, and so fit to be a baseline. */
  complete: boolean;
  history: HistoryEntry;
}

const SCHEMA = 2;

/** `<data>/runs/<id>/`. Blobs are shared between runs, in `<data>/blobs/`. */
export class StoredRun {
  readonly directory: string;
  readonly recordsPath: string;

  constructor(
    readonly dataDir: string,
    readonly id: string,
  ) {
    if (!isRunId(id)) throw new UsageError(`"${id}" is not a run id. \`evalq history\` lists them.`);
    this.directory = join(dataDir, 'runs', id);
    this.recordsPath = join(this.directory, 'records.jsonl');
  }

  /** Newest first. */
  static async list(dataDir: string): Promise<StoredRun[]> {
    const directory = join(dataDir, 'runs');
    const ids = existsSync(directory) ? (await readdir(directory)).filter(isRunId) : [];
    return ids
      .sort((a, b) => (a < b ? 1 : -1))
      .map((id) => new StoredRun(dataDir, id))
      .filter((run) => run.exists);
  }

  get exists(): boolean {
    return existsSync(join(this.directory, 'manifest.json'));
  }

  /** The manifest is written last, so a run that exists is whole. */
  async save({ manifest, lanes }: Submission, readBlob: (hash: string) => Promise<Buffer>): Promise<void> {
    await mkdir(this.directory, { recursive: true });
    await mkdir(join(this.dataDir, 'blobs'), { recursive: true });
    await syncDirectory(join(this.dataDir, 'runs'));
    for (const hash of manifest.blobs) {
      if (!existsSync(this.blobPath(hash))) await writeDurably(this.blobPath(hash), await readBlob(hash));
    }
    await writeDurably(this.recordsPath, '');
    await this.write('lanes.json', JSON.stringify({ schema: SCHEMA, lanes }));
    await this.write('manifest.json', jsonPieces(manifest));
  }

  async manifest(): Promise<Manifest> {
    const manifest = await this.read<Manifest>('manifest.json');
    if (manifest) return manifest;
    throw new UsageError(`There is no run ${this.id} in ${this.dataDir}. \`evalq history\` lists the runs.`);
  }

  async submission(): Promise<Submission> {
    const manifest = await this.manifest();
    const stored = await this.read<{ schema: 1; lanes: Lane[] }>('lanes.json');
    if (!stored) throw new Error(`${this.directory} has lost lanes.json`);
    return { manifest, lanes: stored.lanes };
  }

  /** There only while the run is finished. */
  outcome(): Promise<RunOutcome | undefined> {
    return this.read('outcome.json');
  }

  summary(): Promise<RunSummary | undefined> {
    return this.read('summary.json');
  }

  readonly readBlob = (hash: string): Promise<Buffer> => readFile(this.blobPath(hash));

  saveOutcome(outcome: RunOutcome): Promise<void> {
    return this.write('outcome.json', JSON.stringify(outcome, null, 2));
  }

  async saveReport(report: Report, summary: Omit<RunSummary, 'schema'>): Promise<void> {
    await this.write('report.json', jsonPieces(report));
    await this.write('summary.json', JSON.stringify({ schema: SCHEMA, ...summary }, null, 2));
  }

  /** Once a resumed run spends again, the saved spend must not be taken for its ledger. */
  async reopen(): Promise<void> {
    for (const name of ['outcome.json', 'summary.json', 'report.json']) {
      await rm(join(this.directory, name), { force: true });
    }
    await syncDirectory(this.directory);
  }

  private blobPath(hash: string): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw new Error(`run ${this.id} names a blob that is no hash`);
    return join(this.dataDir, 'blobs', hash);
  }

  private write(name: string, content: string | Iterable<string>): Promise<void> {
    return writeDurably(join(this.directory, name), content);
  }

  private async read<Stored extends { schema: number }>(name: string): Promise<Stored | undefined> {
    const path = join(this.directory, name);
    if (!existsSync(path)) return undefined;
    return requireKnownSchema(JSON.parse(await readFile(path, 'utf8')), SCHEMA, path);
  }
}
