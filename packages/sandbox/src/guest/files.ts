import { posix } from 'node:path';
import type { TrialFault } from '@evalq/core';
import { archiveDirectory, EMPTY_DIRECTORY } from '../files/archive.ts';
import { absoluteIn, stepsTo } from '../files/paths.ts';
import { lockedDirectories, packTar } from '../files/tar.ts';
import { PATHS, ROOT_MOUNT } from '../policy/layout.ts';
import type { Area, FileRead, FileWrite, SandboxFile, WorkspaceEntry } from '../sandbox.ts';
import * as scripts from './file-scripts.ts';
import type { Call, Reply, Supervisor } from './supervisor.ts';

const MAX_PATH_BYTES = 4096;
const MAX_LISTING_BYTES = 64 * 1024 * 1024;
/** Keeps an operation's arguments within what the kernel takes. */
const PATHS_PER_CALL = 200;

const READ_REFUSALS: Record<number, FileRead> = {
  [scripts.OUTSIDE]: { kind: 'outside' },
  [scripts.MISSING]: { kind: 'missing' },
  [scripts.OTHER]: { kind: 'other' },
  [scripts.UNREADABLE]: { kind: 'unreadable' },
};

/** A sandbox's files, reached through its supervisor. */
export class Files {
  constructor(
    private readonly supervisor: Supervisor,
    private readonly fault: (message: string) => TrialFault,
  ) {}

  async unpack(area: Area, tar: Buffer): Promise<void> {
    const root = PATHS[area];
    const call: Call =
      area === 'harness'
        ? { as: 'root', argv: script(scripts.UNPACK_READ_ONLY, root), input: tar }
        : { as: 'user', argv: untar(root), input: tar, exactModes: true };
    let reply = await this.supervisor.call(call);
    // GNU tar gives a directory its mode once it is filled. busybox's does so at once, and locks itself out.
    if (area !== 'harness' && reply.status !== 0 && reply.stderr.includes('Permission denied')) {
      const locked = await lockedDirectories(tar);
      await this.#setDirectoryModes(
        root,
        locked.map(({ path }) => ({ path, mode: 0o700 })),
      );
      reply = await this.supervisor.call(call);
      await this.#setDirectoryModes(root, locked.reverse());
    }
    this.#expectSuccess(reply, `unpack files in ${root}`);
  }

  snapshot(maxBytes: number) {
    const run = (text: string, args: string[], maxBytes: number) =>
      this.supervisor.call({ as: 'user', argv: script(text, ...args), maxBytes });
    return archiveDirectory(run, PATHS.workspace, maxBytes);
  }

  async restore(tar: Buffer): Promise<void> {
    const reply = await this.supervisor.call({ as: 'user', argv: script(EMPTY_DIRECTORY, PATHS.workspace) });
    this.#expectSuccess(reply, 'empty the workspace');
    await this.unpack('workspace', tar);
  }

  async place(area: Area, files: readonly SandboxFile[]): Promise<void> {
    const root = PATHS[area];
    for (const batch of batches(files)) {
      const steps = batch.map((file) => ({ ...file, ...stepsTo(root, file.path) }));
      const call = await (area === 'harness' ? placeAsRoot(steps) : placeAsUser(root, steps));
      this.#expectSuccess(await this.supervisor.call(call), `write files in ${root}`);
    }
  }

  async write(path: string, content: string | Buffer): Promise<FileWrite> {
    if (!isPossible(path)) return { kind: 'failed', reason: 'not a possible path' };
    const argv = script(scripts.WRITE, PATHS.workspace, absoluteIn(PATHS.workspace, path));
    const input = typeof content === 'string' ? Buffer.from(content) : content;
    const reply = await this.supervisor.call({ as: 'user', argv, input });
    if (reply.status === 0) return { kind: 'written' };
    if (reply.status === scripts.OUTSIDE) return { kind: 'outside' };
    return {
      kind: 'failed',
      reason: reply.status === scripts.OTHER ? 'not a regular file' : reasonOf(reply),
    };
  }

  async read(area: Area, path: string, maxBytes: number): Promise<FileRead> {
    if (!isPossible(path)) return { kind: 'missing' };
    const argv = script(scripts.READ, PATHS[area], absoluteIn(PATHS[area], path), String(maxBytes + 1));
    const reply = await this.supervisor.call({ as: 'user', argv, maxBytes: maxBytes + 1 });
    const refusal = READ_REFUSALS[reply.status];
    if (refusal) return refusal;
    this.#expectSuccess(reply, `read ${path}`);
    return {
      kind: 'file',
      content: reply.stdout.subarray(0, maxBytes),
      truncated: reply.stdout.length > maxBytes,
    };
  }

  async list(): Promise<WorkspaceEntry[]> {
    const reply = await this.supervisor.call({ as: 'user', argv: scripts.LIST, maxBytes: MAX_LISTING_BYTES });
    // find ends with 1 after a directory that it may not enter, which it has listed all the same.
    if (reply.status !== 1) this.#expectSuccess(reply, 'list the workspace');
    if (reply.stdout.length >= MAX_LISTING_BYTES)
      throw this.fault('the workspace has too many files to list');
    const counts = new Map<string, number>();
    for (const name of reply.stdout.toString('latin1').split('\0'))
      if (name.startsWith('./')) counts.set(name, (counts.get(name) ?? 0) + 1);
    return [...counts].map(([name, count]) => ({
      path: Buffer.from(name.slice(2), 'latin1').toString(),
      type: scripts.TYPE_BY_COUNT[count - 1] ?? 'other',
    }));
  }

  async contains(paths: readonly string[]): Promise<boolean[]> {
    const answers: boolean[] = [];
    for (const batch of batches(paths)) {
      const absolute = batch.map((path) => (isPossible(path) ? absoluteIn(PATHS.workspace, path) : '/'));
      const argv = script(scripts.CONTAINS, PATHS.workspace, ...absolute);
      const reply = await this.supervisor.call({ as: 'user', argv });
      this.#expectSuccess(reply, 'follow links in the workspace');
      answers.push(...batch.map((_, index) => reply.stdout.toString('latin1', index, index + 1) === 'y'));
    }
    return answers;
  }

  async #setDirectoryModes(root: string, directories: { path: string; mode: number }[]): Promise<void> {
    for (const batch of batches(directories)) {
      const pairs = batch.flatMap(({ path, mode }) => [mode.toString(8), `${root}/${path}`]);
      const reply = await this.supervisor.call({ as: 'user', argv: script(scripts.SET_MODES, ...pairs) });
      this.#expectSuccess(reply, `unpack files in ${root}`);
    }
  }

  #expectSuccess(reply: Reply, action: string): void {
    if (reply.status === 0) return;
    const full = reply.outOfMemory || /no space left/i.test(reply.stderr);
    const advice = full ? '; the sandbox is full (see `resources`: disk and memory)' : '';
    throw this.fault(`could not ${action}: ${reasonOf(reply)}${advice}`);
  }
}

type Placement = SandboxFile & ReturnType<typeof stepsTo>;

async function placeAsUser(root: string, files: Placement[]): Promise<Call> {
  const inTheWay = files.flatMap(({ parents, file }) => [...parents.map((parent) => `${parent}/`), file]);
  return {
    as: 'user',
    argv: script(scripts.PLACE, root, `${root}/`, ...new Set(inTheWay)),
    input: await packTar(files.map((file) => ({ ...file, path: posix.relative(root, file.file) }))),
  };
}

/** The user can have put nothing in the way. */
async function placeAsRoot(files: Placement[]): Promise<Call> {
  const readOnly = files.map(({ file, content, mode = 0o644 }) => ({
    path: posix.relative(ROOT_MOUNT, file),
    content,
    mode: (mode | 0o444) & 0o755,
  }));
  return { as: 'root', argv: untar(ROOT_MOUNT), input: await packTar(readOnly) };
}

function untar(directory: string): string[] {
  return ['tar', '-xpof', '-', '-C', directory];
}

function script(text: string, ...args: string[]): string[] {
  return ['/bin/sh', '-c', text, 'sh', ...args];
}

function isPossible(path: string): boolean {
  return !path.includes('\0') && Buffer.byteLength(path) < MAX_PATH_BYTES;
}

function reasonOf({ status, stderr }: Reply): string {
  return stderr || `exit status ${status}`;
}

function* batches<T>(items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += PATHS_PER_CALL) yield items.slice(at, at + PATHS_PER_CALL);
}
