import { posix } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import type { SandboxFile } from '../sandbox.ts';

export async function packTar(files: readonly SandboxFile[]): Promise<Buffer> {
  const { pack } = (await import('tar-stream')).default;
  const tar = pack();
  for (const { path, content, mode = 0o644 } of files) tar.entry({ name: path, mode }, content);
  tar.finalize();
  return buffer(tar);
}

export async function* entriesOf(tar: Buffer) {
  const { extract } = (await import('tar-stream')).default;
  const entries = extract();
  entries.end(tar);
  yield* entries;
}

/** The text of one file in a tar; empty where there is none. */
export async function readFromTar(tar: Buffer, path: string): Promise<string> {
  for await (const entry of entriesOf(tar)) {
    if (posix.normalize(entry.header.name) === posix.normalize(path)) return text(entry);
    entry.resume();
  }
  return '';
}

/** The directories in a tar that their owner may not write into, in the tar's order. */
export async function lockedDirectories(tar: Buffer): Promise<{ path: string; mode: number }[]> {
  const locked = [];
  for await (const entry of entriesOf(tar)) {
    const { type, name, mode = 0 } = entry.header;
    if (type === 'directory' && (mode & 0o300) !== 0o300) locked.push({ path: name, mode });
    entry.resume();
  }
  return locked;
}

/** The paths of a tar's files and links. */
export async function pathsInTar(tar: Buffer): Promise<string[]> {
  const paths: string[] = [];
  for await (const entry of entriesOf(tar)) {
    if (entry.header.type !== 'directory') paths.push(entry.header.name);
    entry.resume();
  }
  return paths;
}
