import { randomBytes } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { access, copyFile, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { FORMAT, type Manifest, type RunOutcome, type Submission } from '@evalq/core';
import type { Compressed } from '@evalq/core/contents';
import type { Report } from '@evalq/report';
import { ContentLog } from '../content-log.ts';
import { jsonPieces } from '../json-pieces.ts';
import { pruneEnded } from '../prune/pins.ts';
import type { Resumption, RunSummary, StoredRun } from '../stored-run.ts';
import { RecordLog } from './record-log.ts';
import { type FileContent, syncPath, writeDurably } from './write-durably.ts';

type ReadBlob = (hash: string) => Promise<Buffer>;

const PREFIX = '.writer-';

/**
 * The only way to change a stored run. A writer can be paused anywhere and wake after it has been replaced, so it
 * never relies on a check made before a write:
 *
 * - It has a directory of its own in the run's. It writes a file by moving it out of there, and deletes one by moving
 *   it in. Its successor removes that directory, after which the kernel refuses both.
 * - It appends records through an open file. Its successor puts a copy in that file's place, after which they go
 *   to a file that has no name.
 * - It appends evidence to files of its own, in which everything is named by its hash.
 */
export class RunWriter {
  private log?: RecordLog;
  private contents?: ContentLog;

  private constructor(
    readonly run: StoredRun,
    private readonly directory: string,
  ) {}

  /** Takes the run from all earlier writers. `confirm` must throw unless the caller is still the leader. */
  static async open(run: StoredRun, confirm: () => Promise<void>): Promise<RunWriter> {
    const own = PREFIX + randomBytes(6).toString('hex');
    const writer = new RunWriter(run, join(run.directory, own));
    await mkdir(writer.directory, { recursive: true });
    // In this order, a successor finds this writer's directory, and this writer never finds a successor's.
    const earlier = (await readdir(run.directory)).filter((name) => name.startsWith(PREFIX) && name !== own);
    await confirm().catch(async (error) => {
      await writer.close();
      throw error;
    });
    // After a failure from here on, the directory stays, which tells the next writer to replace the records too.
    for (const name of earlier) await removeDirectory(join(run.directory, name));
    if (earlier.length > 0 && existsSync(run.recordsPath)) await writer.replaceRecords();
    return writer;
  }

  /** The manifest is written last, so a run that exists is whole. */
  async save({ manifest, lanes }: Submission, readBlob: ReadBlob): Promise<void> {
    await syncPath(dirname(this.run.directory));
    await this.saveBlobs(manifest, readBlob);
    await this.write(this.run.recordsPath, '');
    await this.write(this.run.path('lanes.json'), JSON.stringify({ schema: FORMAT, lanes }));
    await this.write(this.run.path('manifest.json'), jsonPieces(manifest));
  }

  /** A prune that began before the manifest was written did not know of the run, and may have taken its blobs. */
  async restoreBlobs(manifest: Manifest, readBlob: ReadBlob): Promise<void> {
    await pruneEnded(this.run.dataDir);
    await this.saveBlobs(manifest, readBlob);
  }

  async records(): Promise<RecordLog> {
    // A successor removes the directory before it copies the records, so while that is there no copy has been made.
    this.log ??= await RecordLog.open(this.run.recordsPath, () => access(this.directory));
    return this.log;
  }

  /** Must come before the records that name them. */
  async saveContents(contents: readonly Compressed[]): Promise<void> {
    if (contents.length === 0) return;
    await access(this.directory);
    this.contents ??= await ContentLog.create(this.run.evidencePath);
    await this.contents.append(contents);
  }

  saveOutcome(outcome: RunOutcome): Promise<void> {
    return this.writeJson('outcome.json', outcome);
  }

  async saveReport(report: Report, summary: Omit<RunSummary, 'schema'>): Promise<void> {
    await this.write(this.run.path('report.json'), jsonPieces(report));
    await this.writeJson('summary.json', { schema: FORMAT, ...summary });
  }

  /** Must come before a resumed run spends anything, or its old outcome would be taken for its whole spend. */
  async reopen(resumption: Omit<Resumption, 'schema'>): Promise<void> {
    await this.writeJson('resumed.json', { schema: FORMAT, ...resumption });
    for (const name of ['summary.json', 'report.json', 'outcome.json']) {
      if (existsSync(this.run.path(name))) await rename(this.run.path(name), join(this.directory, name));
    }
    await syncPath(this.run.directory);
  }

  async close(): Promise<void> {
    await Promise.all([this.log?.close(), this.contents?.close()]);
    await removeDirectory(this.directory);
  }

  private async saveBlobs({ blobs }: Manifest, readBlob: ReadBlob): Promise<void> {
    await mkdir(join(this.run.dataDir, 'blobs'), { recursive: true });
    for (const hash of blobs) {
      const path = this.run.blobPath(hash);
      if (!existsSync(path)) await this.write(path, await readBlob(hash));
    }
  }

  private async replaceRecords(): Promise<void> {
    const { recordsPath, directory } = this.run;
    const copy = join(this.directory, basename(recordsPath));
    await copyFile(recordsPath, copy, constants.COPYFILE_FICLONE);
    await syncPath(copy);
    await rename(copy, recordsPath);
    await syncPath(directory);
  }

  private writeJson(name: string, value: object): Promise<void> {
    return this.write(this.run.path(name), JSON.stringify(value, null, 2));
  }

  private write(path: string, content: FileContent): Promise<void> {
    return writeDurably(path, content, join(this.directory, basename(path)));
  }
}

function removeDirectory(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}
