import { posix } from 'node:path';
import { TrialFault } from '@evalq/core';
import { EMPTY_DIRECTORY, MAX_STDERR_BYTES, type RunScript } from '../files/archive.ts';
import { absoluteIn, isAbsolute, isInside, stepsTo } from '../files/paths.ts';
import { lockedDirectories, packTar } from '../files/tar.ts';
import { ROOT_MOUNT } from '../policy/layout.ts';
import type { Policy } from '../policy/policy.ts';
import type { Directory, FileRead, FileWrite, SandboxFile, WorkspaceEntry } from '../sandbox.ts';
import * as scripts from './file-scripts.ts';
import { script, WHOLE_TREE_MS } from './file-scripts.ts';
import type { KnownFiles } from './known-files.ts';
import { printFiles } from './print-files.ts';
import { quoteAll } from './quote.ts';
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

/** Gives an argv that runs as the caller's user. */
type Wrap = (argv: string[]) => string[];

/** A sandbox's files, reached through its supervisor. */
export class Files {
  constructor(
    private readonly supervisor: Supervisor,
    private readonly known: KnownFiles,
    private readonly policy: Policy,
    private readonly fault: (message: string) => TrialFault,
  ) {}

  pathOf(directory: Directory): string {
    return isAbsolute(directory) ? posix.resolve(directory) : this.policy.paths[directory];
  }

  unpack(directory: Directory, tar: Buffer): Promise<void> {
    return this.known.write(['unpack', directory, tar], () => this.#unpack(directory, tar));
  }

  place(directory: Directory, files: readonly SandboxFile[]): Promise<void> {
    const inputs = files.flatMap(({ path, mode, content }) => [path, String(mode), content]);
    return this.known.write(['place', directory, ...inputs], () => this.#place(directory, files));
  }

  async #unpack(directory: Directory, tar: Buffer): Promise<void> {
    const root = this.pathOf(directory);
    if (isAbsolute(directory)) this.#checkWritable(root);
    const call: Call =
      directory === 'harness'
        ? { as: 'root', argv: script(scripts.UNPACK_READ_ONLY, root), input: tar }
        : {
            as: 'user',
            argv: this.policy.onDisk || isAbsolute(directory) ? script(scripts.UNPACK, root) : untar(root),
            input: tar,
            exactModes: true,
          };
    let reply = await this.supervisor.call(call);
    // GNU tar gives a directory its mode once it is filled. busybox's does so at once, and locks itself out.
    if (directory !== 'harness' && reply.status !== 0 && reply.stderr.includes('Permission denied')) {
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

  async #place(directory: Directory, files: readonly SandboxFile[]): Promise<void> {
    const root = this.pathOf(directory);
    // Outside the areas a link on the way may be the system's own, such as /bin, and must stay.
    const clearsWay = !isAbsolute(directory) && root !== '/';
    for (const batch of batches(files)) {
      const steps = batch.map((file) => ({ ...file, ...stepsTo(root, file.path) }));
      if (isAbsolute(directory)) for (const { file } of steps) this.#checkWritable(file);
      if (await this.#print(directory, batch)) continue;
      const call = await (directory === 'harness' ? placeAsRoot(steps) : placeAsUser(root, steps, clearsWay));
      this.#expectSuccess(await this.supervisor.call(call), `write files in ${root}`);
    }
  }

  async clear(directory: Directory): Promise<void> {
    const root = this.pathOf(directory);
    this.#checkWritable(root);
    if (root === '/')
      throw new TrialFault('setup', 'the root directory cannot be emptied; name another workdir');
    const reply = await this.supervisor.call({ as: 'user', argv: script(EMPTY_DIRECTORY, root) });
    this.#expectSuccess(reply, `empty ${root}`);
  }

  async handOver(): Promise<void> {
    const { uid, paths } = this.policy;
    const argv = script(scripts.HAND_OVER, String(uid), paths.workspace, paths.home);
    await this.known.write(['hand over'], async () => {
      const reply = await this.supervisor.call({ as: 'root', argv, patienceMs: WHOLE_TREE_MS });
      this.#expectSuccess(reply, `give ${paths.workspace} to the sandbox's user`);
    });
  }

  readonly runScript: RunScript = (...args) => this.supervisor.call(scriptCall(...args));

  /** For a script that only reads, and whose caller has no use for the files' times and owners. */
  readonly inspect: RunScript = (...args) => this.known.inspect(scriptCall(...args));

  async hasProgram(name: string): Promise<boolean> {
    const { env, uid, writable } = this.policy;
    const isUsers = (path: string) => uid !== 0 && writable.some((place) => isInside(place, path));
    const directories = (env.PATH ?? '').split(':');
    const places = (name.includes('/') ? [name] : directories.map((directory) => `${directory}/${name}`))
      .map(posix.normalize)
      .filter((path) => isAbsolute(path) && isPossible(path) && !isUsers(path));
    const search = `found=false; for path in ${quoteAll(places)}; do [ -f "$path" ] && [ -x "$path" ] && found=true; done; $found`;
    return (await this.supervisor.shell(search)).status === 0;
  }

  async write(path: string, content: string | Buffer, asUser: Wrap): Promise<FileWrite> {
    if (!isPossible(path)) return { kind: 'failed', reason: 'not a possible path' };
    const argv = script(scripts.WRITE, this.pathOf('workspace'), absoluteIn(this.pathOf('workspace'), path));
    const input = typeof content === 'string' ? Buffer.from(content) : content;
    const reply = await this.supervisor.call({ as: 'user', argv: asUser(argv), input });
    if (reply.status === 0) return { kind: 'written' };
    if (reply.status === scripts.OUTSIDE) return { kind: 'outside' };
    return {
      kind: 'failed',
      reason: reply.status === scripts.OTHER ? 'not a regular file' : reasonOf(reply),
    };
  }

  async read(directory: Directory, path: string, maxBytes: number, asUser: Wrap): Promise<FileRead> {
    if (!isPossible(path)) return { kind: 'missing' };
    const root = this.pathOf(directory);
    const argv = script(
      scripts.READ,
      isAbsolute(directory) ? '/' : root,
      absoluteIn(root, path),
      String(maxBytes + 1),
    );
    const reply = await this.supervisor.call({ as: 'user', argv: asUser(argv), maxBytes: maxBytes + 1 });
    const refusal = READ_REFUSALS[reply.status];
    if (refusal) return refusal;
    this.#expectSuccess(reply, `read ${path}`);
    return {
      kind: 'file',
      content: reply.stdout.subarray(0, maxBytes),
      truncated: reply.stdout.length > maxBytes,
    };
  }

  async list(directory: Directory): Promise<WorkspaceEntry[]> {
    const root = this.pathOf(directory);
    const call: Call = { as: 'user', argv: script(scripts.LIST, root), maxBytes: MAX_LISTING_BYTES };
    const reply = await (isAbsolute(directory) ? this.supervisor.call(call) : this.known.inspect(call));
    // find ends with 1 after a directory that it may not enter, which it has listed all the same.
    if (reply.status !== 1) this.#expectSuccess(reply, `list ${root}`);
    if (reply.stdout.length >= MAX_LISTING_BYTES) throw this.fault(`${root} has too many files to list`);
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
      const absolute = batch.map((path) =>
        isPossible(path) ? absoluteIn(this.pathOf('workspace'), path) : '/',
      );
      const argv = script(scripts.CONTAINS, this.pathOf('workspace'), ...absolute);
      const reply = await this.supervisor.call({ as: 'user', argv });
      this.#expectSuccess(reply, 'follow links in the workspace');
      answers.push(...batch.map((_, index) => reply.stdout.toString('latin1', index, index + 1) === 'y'));
    }
    return answers;
  }

  /** The quick way to place files. After a failure the general way replaces what was written, or says what is wrong. */
  async #print(directory: Directory, files: readonly SandboxFile[]): Promise<boolean> {
    const text = printFiles(this.pathOf(directory), files);
    if (text === undefined) return false;
    const printing =
      directory === 'harness'
        ? this.supervisor.shell(text)
        : this.supervisor.call({ as: 'user', argv: script(text) });
    return (await printing).status === 0;
  }

  async #setDirectoryModes(root: string, directories: { path: string; mode: number }[]): Promise<void> {
    for (const batch of batches(directories)) {
      const pairs = batch.flatMap(({ path, mode }) => [mode.toString(8), `${root}/${path}`]);
      const reply = await this.supervisor.call({ as: 'user', argv: script(scripts.SET_MODES, ...pairs) });
      this.#expectSuccess(reply, `unpack files in ${root}`);
    }
  }

  #checkWritable(path: string): void {
    const { uid, writable } = this.policy;
    if (uid !== 0 && !writable.some((place) => isInside(place, path)))
      throw new TrialFault(
        'setup',
        `only root can write ${path}. Set run_as: root, or use a path in the workspace.`,
      );
  }

  #expectSuccess(reply: Reply, action: string): void {
    if (reply.status === 0) return;
    const full = reply.outOfMemory || /no space left/i.test(reply.stderr);
    const advice = full ? '; the sandbox is full (see `resources`: disk and memory)' : '';
    throw this.fault(`could not ${action}: ${reasonOf(reply)}${advice}`);
  }
}

type Placement = SandboxFile & ReturnType<typeof stepsTo>;

async function placeAsUser(root: string, files: Placement[], clearsWay: boolean): Promise<Call> {
  const wayTo = ({ parents }: Placement) =>
    clearsWay ? [root, ...parents].map((parent) => `${parent}/`) : [];
  const inTheWay = files.flatMap((placement) => [...wayTo(placement), placement.file]);
  return {
    as: 'user',
    argv: script(scripts.PLACE, root, ...new Set(inTheWay)),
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

function scriptCall(text: string, args: string[], maxBytes: number): Call {
  const argv = script(text, ...args);
  return { as: 'user', argv, maxBytes, maxStderrBytes: MAX_STDERR_BYTES, patienceMs: WHOLE_TREE_MS };
}

function untar(directory: string): string[] {
  return ['tar', '-xpof', '-', '-C', directory];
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
