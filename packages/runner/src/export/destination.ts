import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, open, realpath, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UsageError } from '@evalq/core';
import type { ExportFormat } from './format.ts';

/** Lets `write` fill a draft beside `path`, which then takes its place. A failure leaves what was there. */
export async function replaceExport(
  { path, name }: { path: string; name: string },
  format: ExportFormat,
  write: (draft: string) => Promise<void>,
): Promise<void> {
  if (existsSync(path) && !(await isEarlierExport(path, format))) {
    const kind = 'entries' in format ? 'directory' : 'file';
    throw new UsageError(
      `--out ${name} exists, and is no earlier export of this format. Name a new ${kind}.`,
    );
  }
  const destination = existsSync(path) ? await realpath(path) : path;
  const scratch = await mkdir(dirname(destination), { recursive: true })
    .then(() => mkdtemp(join(dirname(destination), '.evalq-export-')))
    .catch((error) => {
      throw new UsageError(`--out ${name} cannot be written: ${messageOf(error)}. Name another path.`);
    });
  try {
    await write(join(scratch, 'draft'));
    if ('entries' in format && existsSync(destination)) await rename(destination, join(scratch, 'earlier'));
    await rename(join(scratch, 'draft'), destination);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** An empty file or directory counts as one. */
async function isEarlierExport(path: string, format: ExportFormat): Promise<boolean> {
  const stats = statSync(path);
  if ('entries' in format) {
    return (
      stats.isDirectory() &&
      readdirSync(path, { recursive: true }).every((entry) => format.entries.test(`${entry}`))
    );
  }
  if (!stats.isFile()) return false;
  const signature = Buffer.from(format.signature);
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(signature.length)).finally(() => file.close());
  return bytesRead === 0 || buffer.equals(signature);
}
