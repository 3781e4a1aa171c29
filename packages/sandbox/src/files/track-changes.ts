import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { MIB } from '../policy/limits.ts';
import type { Omission, WorkspaceDiff } from '../sandbox.ts';
import { mebibytes, type RunScript } from './archive.ts';
import { filePatch, type GitFile } from './git-patch.ts';
import { entriesOf } from './tar.ts';

const MAX_FILE_BYTES = 4 * MIB;
const MAX_WORKSPACE_BYTES = 128 * MIB;
const MAX_PATCH_BYTES = 8 * MIB;

/** What tools keep for themselves, and nobody wants in a patch. */
const IGNORED = '.git node_modules __pycache__ .venv .tox .pytest_cache .mypy_cache .ruff_cache'.split(' ');

/**
 * DIRECTORY BYTES. Prints tars of the small files and links, one after another. Each other file gets a line on
 * stderr with its size and time, from GNU's or busybox's `stat`, or else from macOS's.
 */
const SCAN = String.raw`cd "$1" 2>/dev/null || exit 0
find . -xdev \( ${IGNORED.map((name) => `-name ${name}`).join(' -o ')} \) -prune \
  -o \( -type l -o -type f -perm -400 -size -${MAX_FILE_BYTES / 512 + 1} \) -exec tar -cf - {} + \
  -o -type f -exec sh -c '{ stat -c "%s %y %n" "$@" 2>/dev/null || stat -f "%z %Fm %N" "$@"; } >&2' sh {} + |
  head -c "$2"`;

const STAT_LINE = /^(\d+ .*?) \.\/(.*)$/;

interface Scan {
  tar: Buffer;
  /** The size and time of each file that is not in the tar. */
  skipped: Map<string, string>;
  error?: string;
}

/** The old files stay with the worker, where no command can change them, and the image needs no git. */
export async function trackChanges(run: RunScript, workspace: string): Promise<() => Promise<WorkspaceDiff>> {
  const scan = () => scanDirectory(run, workspace);
  const first = await scan();
  if (!first) return async () => tooLarge();
  const { skipped, error } = first;
  // Compressed, since a worker holds it for as long as each of its trials runs.
  const compressed = await promisify(gzip)(first.tar, { level: 1 });
  return diffAgainst(scan, async () => ({ skipped, error, tar: await promisify(gunzip)(compressed) }));
}

function diffAgainst(scan: () => Promise<Scan | undefined>, baseline: () => Promise<Scan>) {
  return async () => {
    const after = await scan();
    return after ? compare(await baseline(), after) : tooLarge();
  };
}

function tooLarge(): WorkspaceDiff {
  return {
    patch: '',
    omitted: [{ path: '.', reason: `the workspace is over ${mebibytes(MAX_WORKSPACE_BYTES)}` }],
  };
}

async function scanDirectory(run: RunScript, directory: string): Promise<Scan | undefined> {
  const limit = MAX_WORKSPACE_BYTES + 1;
  const { stdout, stderr } = await run(SCAN, [directory, String(limit)], limit);
  if (stdout.length >= limit) return undefined;
  const scan: Scan = { tar: stdout, skipped: new Map() };
  for (const line of stderr.split('\n').filter(Boolean)) {
    const [, stamp, path] = STAT_LINE.exec(line) ?? [];
    if (stamp && path) scan.skipped.set(path, stamp);
    else scan.error ??= line;
  }
  return scan;
}

async function compare(before: Scan, after: Scan): Promise<WorkspaceDiff> {
  const [oldFiles, newFiles] = [await filesOf(before), await filesOf(after)];
  const paths = new Set([
    ...oldFiles.keys(),
    ...newFiles.keys(),
    ...before.skipped.keys(),
    ...after.skipped.keys(),
  ]);
  const error = before.error ?? after.error;
  const omitted: Omission[] = error ? [{ path: '.', reason: `some files could not be read (${error})` }] : [];
  const patches: string[] = [];
  let room = MAX_PATCH_BYTES;
  for (const path of [...paths].sort()) {
    const [from, to] = [oldFiles.get(path), newFiles.get(path)];
    if (before.skipped.has(path) || after.skipped.has(path)) {
      if (before.skipped.get(path) !== after.skipped.get(path))
        omitted.push({ path, reason: `it is over ${mebibytes(MAX_FILE_BYTES)}, or cannot be read` });
      continue;
    }
    if (from && to && from.mode === to.mode && from.content.equals(to.content)) continue;
    if (path.includes('\uFFFD')) {
      omitted.push({ path, reason: 'its name is not UTF-8' });
      continue;
    }
    const patch = await filePatch(path, from, to);
    const bytes = Buffer.byteLength(patch);
    if (bytes > room) {
      omitted.push({ path, reason: `the patch would be over ${mebibytes(MAX_PATCH_BYTES)}` });
      continue;
    }
    patches.push(patch);
    room -= bytes;
  }
  return { patch: patches.join(''), omitted };
}

async function filesOf(scan: Scan): Promise<Map<string, GitFile>> {
  const files = new Map<string, GitFile>();
  try {
    for await (const entry of entriesOf(scan.tar)) {
      const { name, type, linkname, mode = 0 } = entry.header;
      const content = await buffer(entry);
      const file: GitFile | undefined =
        type === 'symlink'
          ? { mode: '120000', content: Buffer.from(linkname ?? '') }
          : type === 'link'
            ? files.get(posix.normalize(linkname ?? ''))
            : { mode: mode & 0o100 ? '100755' : '100644', content };
      if (file) files.set(posix.normalize(name), file);
    }
  } catch (error) {
    // A process that is still running can cut a file short while it is being read.
    scan.error ??= String(error);
  }
  return files;
}
