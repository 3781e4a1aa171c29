import { readFileSync, type Stats, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { messageOf, UsageError } from '@evalq/core';
import { formatBytes } from './limits.ts';

/** A path to open, and how messages call it. */
export interface NamedPath {
  path: string;
  name: string;
}

/** A path that is relative to the directory of `file`. */
export function beside(written: string, file: NamedPath): NamedPath {
  return {
    path: resolve(dirname(file.path), written),
    name: isAbsolute(written) ? written : join(dirname(file.name), written),
  };
}

/** Runs a file operation, and words its failure for the user. */
export function onFile<T>(name: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    if (!(error instanceof Error && 'code' in error)) throw error;
    const missing = error.code === 'ENOENT' || error.code === 'ENOTDIR';
    throw new UsageError(missing ? `${name} does not exist` : `cannot read ${name}: ${messageOf(error)}`);
  }
}

export function readFile({ path, name }: NamedPath, maxBytes: number): { bytes: Buffer; stats: Stats } {
  const stats = onFile(name, () => statSync(path));
  if (!stats.isFile())
    throw new UsageError(
      `${name} is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}; name a file`,
    );
  if (stats.size > maxBytes) {
    throw new UsageError(
      `${name} is ${formatBytes(stats.size)}, over the limit of ${formatBytes(maxBytes)}; split it`,
    );
  }
  return { bytes: onFile(name, () => readFileSync(path)), stats };
}

/** Without its byte order mark; undefined for what is not UTF-8 text. UTF-16 with no mark shows by its NULs. */
export function decodeText(bytes: Buffer): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

export function notText(name: string): string {
  return `${name} is not UTF-8 text (it may be UTF-16, Windows-1252 or binary); save it with the encoding UTF-8`;
}

/** A suite, a configuration or a dataset: the same text whichever system saved it. */
export function readText(file: NamedPath, maxBytes: number): string {
  return toText(readFile(file, maxBytes).bytes, file.name);
}

export function toText(bytes: Buffer, name: string): string {
  const text = decodeText(withLf(bytes));
  if (text === undefined) throw new UsageError(notText(name));
  return text;
}

/** On the bytes, since a regular expression needs gigabytes to replace 100 million line ends. */
function withLf(bytes: Buffer): Buffer {
  const [CR, LF] = [13, 10];
  if (!bytes.includes(CR)) return bytes;
  const changed = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte !== CR) changed[length++] = byte;
    else if (bytes[at + 1] !== LF) changed[length++] = LF;
  }
  return changed.subarray(0, length);
}
