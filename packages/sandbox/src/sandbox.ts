import type { Duplex } from 'node:stream';
import type { ImageSource, Resources } from '@evalq/core';

export type { ImageSource, Resources };

export type ReadBlob = (hash: string) => Promise<Buffer>;

export interface SandboxSpec {
  runId: string;
  trialId: string;
  image?: ImageSource;
  readBlob: ReadBlob;
  resources: Partial<Resources>;
  /** Starts with the engine's network; `cutNetwork` takes it away. */
  network: boolean;
  /** `listen` will be called. */
  gateway: boolean;
  keep: boolean;
  /** Epoch milliseconds after which the sandbox is an orphan, whoever made it. */
  deadline: number;
}

export interface Command {
  /** Never parsed by a shell; for one, pass `['sh', '-c', line]`. Runs in the workspace with no stdin. */
  argv: readonly string[];
  env?: Readonly<Record<string, string>>;
  timeoutMs: number;
  /** For each of stdout and stderr; the start and the end are kept. Default 1 MiB. */
  maxOutputBytes?: number;
}

export interface CommandResult {
  /** 127 where the program does not exist; 128 + n after signal n. */
  exitCode: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  truncated: boolean;
  /** The limit that the command ran into, where that is known. */
  exhausted?: 'memory' | 'disk' | 'pids';
}

/** `home` is the user's. `harness` is outside both: the user can read it and cannot change it. */
export type Area = 'workspace' | 'home' | 'harness';

export interface SandboxFile {
  path: string;
  content: string | Buffer;
  mode?: number;
}

/** `outside`: the path, with its links followed, leaves the area. `other`: a directory, pipe or device. */
export type FileRead =
  | { kind: 'file'; content: Buffer; truncated: boolean }
  | { kind: 'missing' | 'outside' | 'other' | 'unreadable' };

export type FileWrite = { kind: 'written' } | { kind: 'outside' } | { kind: 'failed'; reason: string };

/** Never a part of the files: `problem` says that they are over the limit, or that one cannot be read. */
export type Archive = { tar: Buffer; problem?: undefined } | { tar?: undefined; problem: string };

export interface WorkspaceEntry {
  path: string;
  type: 'file' | 'directory' | 'link' | 'other';
}

/**
 * One trial's throwaway machine. Calls are made one at a time. Each rejects with the reason of the signal
 * that the sandbox was opened with, or with a `TrialFault`: `setup` for an image that cannot serve,
 * `candidate` where the user's processes brought the sandbox down, `harness` where it was lost otherwise.
 */
export interface Sandbox {
  readonly kind: 'docker' | 'process';
  /** Absolute paths, as commands see them. */
  readonly paths: Readonly<Record<Area, string>>;
  /** The PATH of a command that sets none. */
  readonly searchPath: string;
  /** The id of the image that it runs, as `sha256:…`; undefined where the back end has no images. */
  readonly imageId: string | undefined;
  /** The time for which the worker or the engine has stalled since the sandbox was opened. */
  readonly lostMs: number;
  /** The workspace as a tar, with modes, links and empty directories. */
  snapshot(maxBytes: number): Promise<Archive>;
  /** Empties the workspace, of the image's files too, and unpacks a snapshot there. */
  restore(tar: Buffer): Promise<void>;
  /** Unpacks a tar, keeping modes and links. */
  unpack(area: Area, tar: Buffer): Promise<void>;
  /** Writes for the harness: whatever stands at a path or on the way to it, a link above all, is replaced. */
  place(area: Area, files: readonly SandboxFile[]): Promise<void>;
  /** Writes for the candidate: with its rights, making parents, keeping an existing file's mode. */
  write(path: string, content: string | Buffer): Promise<FileWrite>;
  read(area: Area, path: string, maxBytes: number): Promise<FileRead>;
  /** Everything in the workspace, relative to it, links not followed. */
  list(): Promise<WorkspaceEntry[]>;
  /** For each path, existing or not, whether it stays in the workspace once its links are followed. */
  contains(paths: readonly string[]): Promise<boolean[]>;
  /** Whether the program is on the image's own PATH, where the user cannot write. */
  hasProgram(name: string): Promise<boolean>;
  /**
   * Aborting `stop` kills the command, which then resolves as timed out; the sandbox stays usable.
   * Rejects with `Stalled` where lost time may be why `timeoutMs` ran out.
   */
  run(command: Command, stop?: AbortSignal): Promise<CommandResult>;
  /** Resolves once no process of the user is left. */
  killProcesses(): Promise<void>;
  cutNetwork(): Promise<void>;
  /** Opens a port on the sandbox's loopback, hands over each connection to it, and gives its number. */
  listen(onConnection: (connection: Duplex) => void): Promise<number>;
  /** Never rejects. Removal may go on in the background, until the engine's `close`. */
  close(): Promise<{ kept?: { name: string; host: string } }>;
}

export interface SandboxEngine {
  readonly kind: 'docker' | 'process';
  /** Pulls or builds the image if need be, and rejects with a `setup` fault where it cannot serve. */
  prepare(image: ImageSource | undefined, readBlob: ReadBlob, signal: AbortSignal): Promise<void>;
  open(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox>;
  /** Removes this deployment's sandboxes that are past their deadline or whose owner is gone; gives how many. */
  reap(isOwnerAlive: (owner: string) => boolean): Promise<number>;
  /** Resolves once every sandbox of this engine that was not kept is gone. */
  close(): Promise<void>;
}
