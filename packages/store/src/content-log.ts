import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Compressed } from '@evalq/core/contents';
import { syncPath } from './write/write-durably.ts';

// A run's evidence/ directory. `<name>.pack` is gzip members one after another, so that a batch of trials costs one
// flush and not one each. `<name>.index` has a line for each member: its hash, offset and length.

/** Equal contents, such as the outcomes of passing trials, are stored once among about this many. */
const REMEMBERED_HASHES = 10_000;

interface Location {
  pack: string;
  offset: number;
  length: number;
}

/**
 * Appends to a pack of its own, which no other writer ever opens. So a writer that has been replaced can add only
 * what its successor stores as well, under the same hash.
 */
export class ContentLog {
  private size = 0;
  private readonly written = new Set<string>();

  private constructor(
    private readonly pack: FileHandle,
    private readonly index: FileHandle,
  ) {}

  static async create(directory: string): Promise<ContentLog> {
    await mkdir(directory, { recursive: true });
    const name = join(directory, randomBytes(6).toString('hex'));
    const log = new ContentLog(await open(`${name}.pack`, 'ax'), await open(`${name}.index`, 'ax'));
    await Promise.all([syncPath(directory), syncPath(dirname(directory))]);
    return log;
  }

  /** Resolves once they are on disk. After a failure the log must be closed. */
  async append(contents: readonly Compressed[]): Promise<void> {
    if (this.written.size > REMEMBERED_HASHES) this.written.clear();
    const members: Buffer[] = [];
    let lines = '';
    for (const { hash, bytes } of contents) {
      if (this.written.has(hash)) continue;
      this.written.add(hash);
      members.push(bytes);
      lines += `${hash} ${this.size} ${bytes.length}\n`;
      this.size += bytes.length;
    }
    if (members.length === 0) return;
    await this.pack.appendFile(Buffer.concat(members));
    await this.pack.datasync();
    await this.index.appendFile(lines);
    await this.index.datasync();
  }

  async close(): Promise<void> {
    await Promise.all([this.pack.close(), this.index.close()]);
  }
}

/** Finds a run's contents by hash, also those that were stored after it was made. */
export class ContentIndex {
  private readonly locations = new Map<string, Location>();
  private readonly bytesRead = new Map<string, number>();

  constructor(private readonly directory: string) {}

  async read(hash: string): Promise<Buffer> {
    if (!this.locations.has(hash)) await this.refresh();
    const location = this.locations.get(hash);
    if (!location)
      throw new Error(`${this.directory} has lost ${hash}. Restore the directory from a backup.`);
    return readRange(location.pack, location.offset, location.length);
  }

  private async refresh(): Promise<void> {
    const names = existsSync(this.directory) ? await readdir(this.directory) : [];
    for (const name of names.filter((name) => name.endsWith('.index'))) {
      const path = join(this.directory, name);
      const pack = path.replace(/index$/, 'pack');
      const text = await readFile(path, 'latin1');
      const end = text.lastIndexOf('\n') + 1;
      for (const line of text.slice(this.bytesRead.get(name), end).split('\n')) {
        const [hash, offset, length] = line.split(' ');
        if (hash) this.locations.set(hash, { pack, offset: Number(offset), length: Number(length) });
      }
      this.bytesRead.set(name, end);
    }
  }
}

export async function readRange(path: string, position: number, length: number): Promise<Buffer> {
  const file = await open(path, 'r');
  const { buffer, bytesRead } = await file
    .read({ buffer: Buffer.allocUnsafe(length), position })
    .finally(() => file.close());
  if (bytesRead < length) throw new Error(`${path} has been cut short. Restore it from a backup.`);
  return buffer;
}
