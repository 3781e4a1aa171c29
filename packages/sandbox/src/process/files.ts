import { execFile } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { chmod, lstat, mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { messageOf, TrialFault } from '@evalq/core';
import { MAX_STDERR_BYTES, type RunScript } from '../files/archive.ts';
import { absoluteIn, isInside, stepsTo } from '../files/paths.ts';
import type { FileRead, FileWrite, SandboxFile, WorkspaceEntry } from '../sandbox.ts';
import { followLinks } from './follow-links.ts';

const run = promisify(execFile);

export async function resolveInside(root: string, path: string): Promise<string | undefined> {
  if (path.includes('\0')) return undefined;
  const resolved = await followLinks(absoluteIn(root, path));
  return resolved !== undefined && isInside(root, resolved) ? resolved : undefined;
}

export async function unpackTar(root: string, tar: Buffer): Promise<void> {
  const unpacking = run('tar', ['-xpof', '-', '-C', root]);
  // A tar that stops reading says why in its exit status.
  unpacking.child.stdin?.on('error', () => {}).end(tar);
  await unpacking.catch((error) => {
    throw new TrialFault('setup', `could not unpack the fixture: ${messageOf(error)}`);
  });
}

export const runScript: RunScript = async (script, args, maxBytes) => {
  // The variable keeps macOS's tar from adding a `._` file for each file's attributes.
  const env = { PATH: process.env.PATH, COPYFILE_DISABLE: '1' };
  const options = { env, encoding: 'buffer', maxBuffer: maxBytes + MAX_STDERR_BYTES } as const;
  const { stdout, stderr } = await run('/bin/sh', ['-c', script, 'sh', ...args], options);
  return { stdout, stderr: stderr.toString().trim() };
};

export async function placeFile(root: string, { path, content, mode = 0o644 }: SandboxFile): Promise<void> {
  const { parents, file } = stepsTo(root, path);
  for (const parent of [root, ...parents]) {
    const found = await lstat(parent).catch(() => undefined);
    if (found?.isDirectory()) {
      await chmod(parent, found.mode | 0o700);
    } else {
      await rm(parent, { force: true });
      await mkdir(parent);
    }
  }
  await removeTree(file);
  await writeFile(file, content, { flag: 'wx' });
  await chmod(file, mode);
}

export async function writeInside(root: string, path: string, content: string | Buffer): Promise<FileWrite> {
  const file = await resolveInside(root, path);
  if (file === undefined) return { kind: 'outside' };
  try {
    const found = await stat(file).catch(() => undefined);
    if (found && !found.isFile()) return { kind: 'failed', reason: 'not a regular file' };
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
    return { kind: 'written' };
  } catch (error) {
    return { kind: 'failed', reason: messageOf(error) };
  }
}

export async function readInside(root: string, path: string, maxBytes: number): Promise<FileRead> {
  const file = await resolveInside(root, path);
  if (file === undefined) return { kind: 'outside' };
  try {
    if (!(await stat(file)).isFile()) return { kind: 'other' };
    const content = await buffer(createReadStream(file, { end: maxBytes }));
    return { kind: 'file', content: content.subarray(0, maxBytes), truncated: content.length > maxBytes };
  } catch (error) {
    const denied = error instanceof Error && 'code' in error && error.code === 'EACCES';
    return { kind: denied ? 'unreadable' : 'missing' };
  }
}

export async function listTree(root: string, under = ''): Promise<WorkspaceEntry[]> {
  const entries: WorkspaceEntry[][] = [];
  for (const entry of await readdir(join(root, under), { withFileTypes: true }).catch(() => [])) {
    const path = join(under, entry.name);
    if (entry.isDirectory()) entries.push([{ path, type: 'directory' }], await listTree(root, path));
    else entries.push([{ path, type: entry.isFile() ? 'file' : entry.isSymbolicLink() ? 'link' : 'other' }]);
  }
  return entries.flat();
}

/** Also removes directories that a command left read-only, as Go does with its module cache. */
export async function removeTree(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true });
  await remove().catch(() => run('chmod', ['-R', 'u+rwx', path]).then(remove));
}
