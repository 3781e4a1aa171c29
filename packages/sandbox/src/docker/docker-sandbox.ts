import { posix } from 'node:path';
import { type Duplex, finished } from 'node:stream';
import { TrialFault } from '@evalq/core';
import { explainsTimeout, Stalled, type StallWatch } from '@evalq/core/stalls';
import { Files } from '../guest/files.ts';
import { findExhausted } from '../guest/find-exhausted.ts';
import { quoteAll } from '../guest/quote.ts';
import { Supervisor } from '../guest/supervisor.ts';
import { isUserPlace, PATHS } from '../policy/layout.ts';
import type { Limits } from '../policy/limits.ts';
import { refuseCommand } from '../policy/refuse-command.ts';
import type { Area, Command, CommandResult, Sandbox, SandboxFile } from '../sandbox.ts';
import { CappedOutput, DEFAULT_OUTPUT_BYTES } from '../util/capped-output.ts';
import { unlessAborted } from '../util/unless-aborted.ts';
import { engineMessage, withTimeout } from './api/client.ts';
import type { Attached, Containers } from './containers/containers.ts';
import { KEPT_PREFIX } from './containers/reap.ts';
import { type Blame, explainEnd, explainStall } from './explain-loss.ts';
import type { ProbedImage } from './images/probe-image.ts';
import { copyWorkspace, restoreWorkspace } from './keep-workspace.ts';
import { serveRelay } from './relay.ts';
import { watchUsage } from './watch-usage.ts';

export interface DockerSandboxParts {
  containers: Containers;
  attached: Attached;
  image: ProbedImage;
  limits: Limits;
  uid: number;
  /** The network that the container is on, if any. */
  network: string | undefined;
  keep: boolean;
  stalls: StallWatch;
  signal: AbortSignal;
  startRelay(): Promise<Attached>;
  log(message: string): void;
  onClosed(): void;
}

export class DockerSandbox implements Sandbox {
  readonly kind = 'docker';
  readonly paths = PATHS;
  readonly #parts: DockerSandboxParts;
  readonly #supervisor: Supervisor;
  readonly #files: Files;
  /** Aborts, with the fault, once the supervisor can no longer be reached. */
  readonly #lost = new AbortController();
  /** Aborts once no further call may succeed: lost, closed, over a limit, or stopped by the trial's signal. */
  readonly #over = new AbortController();
  readonly #relays: Promise<Attached>[] = [];
  readonly #lostBeforeMs: number;
  #queue: Promise<unknown> = Promise.resolve();
  #blame: Blame = 'setup';
  #hasUserProcesses = false;
  #network: string | undefined;
  #closing?: ReturnType<Sandbox['close']>;

  constructor(parts: DockerSandboxParts) {
    const { attached, containers, image, limits, uid, network, signal } = parts;
    const { docker } = containers.client;
    this.#parts = parts;
    this.#lostBeforeMs = parts.stalls.lostMs;
    this.#network = network;
    const setup = { uid, drop: image.drop, pids: limits.pids, network: network !== undefined };
    const onStall = () => this.#lose(explainStall(attached.container, this.#hasUserProcesses));
    this.#supervisor = new Supervisor(attached.stream, setup, this.#lost.signal, onStall);
    this.#files = new Files(this.#supervisor, (message) => new TrialFault(this.#blame, message));

    signal.addEventListener('abort', this.#onAbort);
    if (signal.aborted) this.#onAbort();
    whenClosed(attached.stream, () => {
      if (this.#closing) this.#lost.abort(this.#over.signal.reason);
      else this.#lose(explainEnd(docker, attached.container.id, this.#blame));
    });
    watchUsage(docker, attached.container.id, limits, this.#over.signal).then((excess) => {
      if (excess) this.#over.abort(new TrialFault(this.#blame, excess));
    });
  }

  get searchPath(): string {
    return this.#parts.image.env.PATH ?? '';
  }

  get imageId(): string {
    return this.#parts.image.id;
  }

  get lostMs(): number {
    return this.#parts.stalls.lostMs - this.#lostBeforeMs;
  }

  snapshot(maxBytes: number) {
    return this.#inTurn(() => this.#files.snapshot(maxBytes));
  }

  restore(tar: Buffer) {
    return this.#inTurn(() => this.#files.restore(tar));
  }

  unpack(area: Area, tar: Buffer) {
    return this.#inTurn(() => this.#files.unpack(area, tar));
  }

  place(area: Area, files: readonly SandboxFile[]) {
    return this.#inTurn(() => this.#files.place(area, files));
  }

  write(path: string, content: string | Buffer) {
    this.#blame = 'candidate';
    return this.#inTurn(() => this.#files.write(path, content));
  }

  read(area: Area, path: string, maxBytes: number) {
    return this.#inTurn(() => this.#files.read(area, path, maxBytes));
  }

  list() {
    return this.#inTurn(() => this.#files.list());
  }

  contains(paths: readonly string[]) {
    return this.#inTurn(() => this.#files.contains(paths));
  }

  hasProgram(name: string) {
    const directories = this.searchPath.split(':');
    const places = (name.includes('/') ? [name] : directories.map((directory) => `${directory}/${name}`))
      .map(posix.normalize)
      .filter((path) => path.startsWith('/') && !path.includes('\0') && !isUserPlace(path));
    const search = `found=false; for path in ${quoteAll(places)}; do [ -f "$path" ] && [ -x "$path" ] && found=true; done; $found`;
    return this.#inTurn(async () => (await this.#supervisor.shell(search)).status === 0);
  }

  run(command: Command, stop?: AbortSignal) {
    return this.#inTurn(async () => refuseCommand(command) ?? this.#run(command, stop));
  }

  killProcesses() {
    return this.#inTurn(async () => {
      await this.#supervisor.killAll();
      this.#hasUserProcesses = false;
    });
  }

  cutNetwork() {
    return this.#inTurn(async () => {
      if (this.#network === undefined) return;
      const network = this.#parts.containers.client.docker.getNetwork(this.#network);
      const cutting = network.disconnect({ Container: this.#parts.attached.container.id, Force: true });
      await withTimeout(cutting).catch(harnessFault("could not cut the sandbox's network"));
      this.#network = undefined;
    });
  }

  listen(onConnection: (connection: Duplex) => void) {
    return this.#inTurn(async () => {
      const fail = harnessFault("could not start the gateway's relay");
      const starting = this.#parts.startRelay();
      this.#relays.push(starting);
      const { stream } = await starting.catch(fail);
      const port = await serveRelay(stream, onConnection).catch(fail);
      whenClosed(stream, () => this.#over.abort(new TrialFault('harness', "the gateway's relay was lost")));
      return port;
    });
  }

  close() {
    this.#closing ??= this.#close(this.#parts.keep);
    return this.#closing;
  }

  /** Closes a sandbox that no trial got, and so no report would name. */
  discard() {
    this.#closing ??= this.#close(false);
    return this.#closing;
  }

  async #run(command: Command, stop: AbortSignal | undefined): Promise<CommandResult> {
    const { argv, env = {}, timeoutMs, maxOutputBytes = DEFAULT_OUTPUT_BYTES } = command;
    const launch = { argv, env, imageEnv: this.#parts.image.env };
    const stdout = new CappedOutput(maxOutputBytes);
    const stderr = new CappedOutput(maxOutputBytes);
    const sinks = { stdout: stdout.add.bind(stdout), stderr: stderr.add.bind(stderr) };
    const stops = stop ? [stop, this.#over.signal] : [this.#over.signal];

    this.#blame = 'candidate';
    this.#hasUserProcesses = true;
    const lostBefore = this.lostMs;
    const ending = await this.#supervisor.command(launch, sinks, timeoutMs, stops);
    this.#hasUserProcesses = ending.survivors !== 0;
    const lostMs = this.lostMs - lostBefore;
    if (ending.timedOut && explainsTimeout(lostMs, timeoutMs)) throw new Stalled(lostMs);
    const result = {
      exitCode: ending.status,
      stdout: stdout.text(),
      stderr: stderr.text(),
      timedOut: ending.timedOut,
      truncated: stdout.truncated || stderr.truncated,
    };
    const exhausted = await findExhausted(this.#supervisor, ending, result.stderr, this.#parts.limits);
    return exhausted ? { ...result, exhausted } : result;
  }

  async #close(keep: boolean): ReturnType<Sandbox['close']> {
    const { attached, containers, signal, log, onClosed } = this.#parts;
    signal.removeEventListener('abort', this.#onAbort);
    this.#over.abort(new TrialFault('harness', 'the sandbox is closed'));
    for (const starting of this.#relays) {
      const relay = await starting.catch(() => undefined);
      if (relay) containers.remove(relay.name, relay.stream);
    }
    try {
      if (keep) return { kept: await this.#keep() };
    } catch (error) {
      log(`Could not keep container ${attached.name}: ${engineMessage(error)}`);
    } finally {
      onClosed();
    }
    const endsByItself = this.#supervisor.idle && !this.#parts.keep;
    this.#lost.abort(this.#over.signal.reason);
    if (endsByItself) containers.release(attached);
    else containers.remove(attached.name, attached.stream);
    return {};
  }

  async #keep(): Promise<{ name: string; host: string }> {
    const { attached, containers } = this.#parts;
    await this.#queue;
    await copyWorkspace(this.#supervisor);
    attached.stream.end();
    await withTimeout(attached.container.wait());
    await restoreWorkspace(attached);
    const name = KEPT_PREFIX + attached.container.id.slice(0, 12);
    await withTimeout(attached.container.rename({ name }));
    const { host, info } = containers.client;
    return { name, host: host.startsWith('unix:') ? info.Name : host };
  }

  /** The supervisor takes one operation at a time, whatever the caller does. */
  #inTurn<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => {
      this.#over.signal.throwIfAborted();
      return operation();
    });
    this.#queue = result.catch(() => {});
    return unlessAborted(result, this.#over.signal);
  }

  readonly #onAbort = () => this.#over.abort(this.#parts.signal.reason);

  async #lose(explaining: Promise<TrialFault>): Promise<void> {
    const fault = await explaining;
    this.#over.abort(fault);
    this.#lost.abort(fault);
  }
}

function whenClosed(stream: Duplex, action: () => void): void {
  finished(stream, { writable: false }, action);
}

function harnessFault(what: string): (error: unknown) => never {
  return (error) => {
    throw new TrialFault('harness', `${what}: ${engineMessage(error)}`, { cause: error });
  };
}
