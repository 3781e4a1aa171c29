import { type FileHandle, open } from 'node:fs/promises';

const NEWLINE = 0x0a;

/** records.jsonl, for writing. A line without its newline was never acknowledged, and is dropped. */
export class RecordLog {
  private constructor(
    private readonly file: FileHandle,
    private size: number,
    private readonly confirm: () => Promise<void>,
  ) {}

  /** `confirm` throws if the file may have been replaced. It is called after the file is opened and after each append. */
  static async open(path: string, confirm: () => Promise<void>): Promise<RecordLog> {
    const file = await open(path, 'a+');
    try {
      await confirm();
      const size = await lineStartBefore(file, (await file.stat()).size);
      await file.truncate(size);
      await file.sync();
      return new RecordLog(file, size, confirm);
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  async lastLine(): Promise<string | undefined> {
    if (this.size === 0) return undefined;
    const start = await lineStartBefore(this.file, this.size - 1);
    const line = Buffer.alloc(this.size - 1 - start);
    await this.file.read(line, 0, line.length, start);
    return line.toString();
  }

  /** Resolves once the lines are on disk. */
  async append(lines: readonly string[]): Promise<void> {
    const bytes = Buffer.from(`${lines.join('\n')}\n`);
    try {
      await this.file.appendFile(bytes);
      await this.file.datasync();
    } catch (error) {
      await this.file.truncate(this.size);
      throw error;
    }
    this.size += bytes.length;
    await this.confirm();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

/** The offset just past the last newline before `end`. */
async function lineStartBefore(file: FileHandle, end: number): Promise<number> {
  const block = Buffer.alloc(1 << 16);
  for (let to = end; to > 0; to -= block.length) {
    const from = Math.max(0, to - block.length);
    await file.read(block, 0, to - from, from);
    const at = block.lastIndexOf(NEWLINE, to - from - 1);
    if (at >= 0) return from + at + 1;
  }
  return 0;
}
