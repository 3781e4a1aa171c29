import { once } from 'node:events';
import { access, constants, mkdir, stat } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { hostname } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Duplex } from 'node:stream';
import { TrialFault } from '@evalq/core';
import { explainsTimeout, Stalled, StallWatch } from '@evalq/core/stalls';
import { archiveDirectory, EMPTY_DIRECTORY } from '../files/archive.ts';
import { refuseCommand } from '../policy/refuse-command.ts';
import { userEnvironment } from '../policy/user-environment.ts';
import type { Area, Command, Sandbox, SandboxFile } from '../sandbox.ts';
import {
  listTree,
  placeFile,
  readInside,
  removeTree,
  resolveInside,
  runScript,
  unpackTar,
  writeInside,
} from './files.ts';
import { ProcessGroups } from './process-groups.ts';

export interface ProcessSandboxOptions {
  root: string;
  searchPath: string;
  keep: boolean;
  signal: AbortSignal;
  onClosed(): void;
}

export class ProcessSandbox implements Sandbox {
  readonly kind = 'process';
  readonly imageId = undefined;
  readonly paths: Record<Area, string>;
  readonly #options: ProcessSandboxOptions;
  readonly #groups = new ProcessGroups();
  readonly #servers: Server[] = [];
  readonly #connections = new Set<Duplex>();
  readonly #stalls = new StallWatch();
  #closing?: ReturnType<Sandbox['close']>;

  constructor(options: ProcessSandboxOptions) {
    this.#options = options;
    const under = (name: string) => join(options.root, name);
    this.paths = { workspace: under('workspace'), home: under('home'), harness: under('harness') };
  }

  async makeDirectories(): Promise<void> {
    await Promise.all([...Object.values(this.paths), this.#temporary].map((path) => mkdir(path)));
  }

  get lostMs(): number {
    return this.#stalls.lostMs;
  }

  snapshot(maxBytes: number) {
    return this.#whileOpen(() => archiveDirectory(runScript, this.paths.workspace, maxBytes));
  }

  restore(tar: Buffer) {
    return this.#whileOpen(async () => {
      await runScript(EMPTY_DIRECTORY, [this.paths.workspace], 0);
      await unpackTar(this.paths.workspace, tar);
    });
  }

  unpack(area: Area, tar: Buffer) {
    return this.#whileOpen(() => unpackTar(this.paths[area], tar));
  }

  place(area: Area, files: readonly SandboxFile[]) {
    return this.#whileOpen(async () => {
      for (const file of files) await placeFile(this.paths[area], file);
    });
  }

  write(path: string, content: string | Buffer) {
    return this.#whileOpen(() => writeInside(this.paths.workspace, path, content));
  }

  read(area: Area, path: string, maxBytes: number) {
    return this.#whileOpen(() => readInside(this.paths[area], path, maxBytes));
  }

  list() {
    return this.#whileOpen(() => listTree(this.paths.workspace));
  }

  contains(paths: readonly string[]) {
    const stays = async (path: string) => (await resolveInside(this.paths.workspace, path)) !== undefined;
    return this.#whileOpen(() => Promise.all(paths.map(stays)));
  }

  get searchPath(): string {
    return this.#options.searchPath;
  }

  hasProgram(name: string) {
    const directories = this.searchPath.split(':');
    const places = name.includes('/') ? [name] : directories.map((directory) => join(directory, name));
    return this.#whileOpen(async () =>
      (await Promise.all(places.filter(isAbsolute).map(isProgram))).includes(true),
    );
  }

  run(command: Command, stop?: AbortSignal) {
    const { searchPath, signal } = this.#options;
    const env = {
      PATH: searchPath,
      TMPDIR: this.#temporary,
      ...userEnvironment(this.paths.home),
      ...command.env,
    };
    return this.#whileOpen(async () => {
      const lostBefore = this.lostMs;
      const stops = stop ? [signal, stop] : [signal];
      const result =
        refuseCommand(command) ?? (await this.#groups.run({ ...command, env }, this.paths.workspace, stops));
      const lostMs = this.lostMs - lostBefore;
      if (result.timedOut && explainsTimeout(lostMs, command.timeoutMs)) throw new Stalled(lostMs);
      return result;
    });
  }

  killProcesses() {
    return this.#whileOpen(() => this.#groups.killAll());
  }

  async cutNetwork(): Promise<void> {
    throw new TrialFault(
      'setup',
      'the process sandbox cannot take the network away; run cases with `network: setup` under --sandbox docker',
    );
  }

  listen(onConnection: (connection: Duplex) => void) {
    return this.#whileOpen(async () => {
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
        this.#connections.add(socket);
        socket.on('error', () => {}).on('close', () => this.#connections.delete(socket));
        onConnection(socket);
      });
      this.#servers.push(server);
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return (server.address() as AddressInfo).port;
    });
  }

  close() {
    this.#closing ??= this.#close().finally(this.#options.onClosed);
    return this.#closing;
  }

  async #close() {
    this.#stalls.stop();
    for (const server of this.#servers) server.close();
    for (const connection of this.#connections) connection.destroy();
    await this.#groups.killAll();
    if (this.#options.keep) return { kept: { name: this.paths.workspace, host: hostname() } };
    await removeTree(this.#options.root).catch(() => {});
    return {};
  }

  get #temporary(): string {
    return join(this.#options.root, 'tmp');
  }

  async #whileOpen<T>(action: () => Promise<T>): Promise<T> {
    const check = () => {
      this.#options.signal.throwIfAborted();
      if (this.#closing) throw new TrialFault('harness', 'the sandbox is closed');
    };
    check();
    return action().finally(check);
  }
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
