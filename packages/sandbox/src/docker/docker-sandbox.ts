import { type Duplex, finished } from 'node:stream';
import { TrialFault } from '@evalq/core';
import { explainsTimeout, MIN_STALL_MS, Stalled, type StallWatch } from '@evalq/core/stalls';
import { archiveDirectory, type RunScript } from '../files/archive.ts';
import { collectArtifacts } from '../files/artifacts.ts';
import { findPrograms } from '../files/find-programs.ts';
import { trackChanges } from '../files/track-changes.ts';
import { asUser } from '../guest/as-user.ts';
import { startEntrypoint } from '../guest/entrypoint.ts';
import { Files } from '../guest/files.ts';
import { findExhausted } from '../guest/find-exhausted.ts';
import { spawnProcess } from '../guest/spawn.ts';
import { Supervisor } from '../guest/supervisor.ts';
import type { Policy } from '../policy/policy.ts';
import { checkProgram, refuseCommand } from '../policy/refuse-command.ts';
import type {
  Command,
  CommandResult,
  Directory,
  Program,
  ProgramQuery,
  Sandbox,
  SandboxFile,
  SandboxSpec,
} from '../sandbox.ts';
import { CappedOutput, DEFAULT_OUTPUT_BYTES } from '../util/capped-output.ts';
import { unlessAborted } from '../util/unless-aborted.ts';
import { engineMessage, withTimeout } from './api/client.ts';
import type { Attached, Containers } from './containers/containers.ts';
import { openShell } from './containers/open-shell.ts';
import { type Blame, explainEnd, explainSilence } from './explain-loss.ts';
import type { ProbedImage } from './images/probe-image.ts';
import { keepContainer } from './keep-workspace.ts';
import { Relay } from './relay.ts';
import { type FoundService, MAIN, Services } from './services.ts';
import { diskBytes, watchUsage } from './watch-usage.ts';

export interface DockerSandboxParts {
  containers: Containers;
  attached: Attached;
  image: ProbedImage;
  policy: Policy;
  /** The network that the container is on, if any. */
  network: string | undefined;
  serviceLabels: Record<string, string>;
  keep: boolean;
  stalls: StallWatch;
  signal: AbortSignal;
  startRelay(): Promise<Attached>;
  log(message: string): void;
  onClosed(): void;
}

export class DockerSandbox implements Sandbox {
  readonly kind = 'docker';
  readonly paths: Sandbox['paths'];
  readonly searchPath: string;
  readonly isRoot: boolean;
  readonly imageId: string;
  readonly unwritableWorkdir: string | undefined;
  readonly #parts: DockerSandboxParts;
  readonly #supervisor: Supervisor;
  readonly #files: Files;
  readonly #services: Services;
  /** Aborts, with the fault, once the supervisor can no longer be reached. */
  readonly #lost = new AbortController();
  /** Aborts once no further call may succeed: lost, closed, over a limit, or stopped by the trial's signal. */
  readonly #over = new AbortController();
  /** Added to the engine's lost time, this gives the sandbox's own. */
  #lostOffsetMs: number;
  /** Aborts when the user's present processes are about to be killed. */
  #killing = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  #blame: Blame = 'setup';
  #hasUserProcesses = false;
  #network: string | undefined;
  #relay?: Promise<Relay>;
  #entrypointLog?: () => string;
  #closing?: ReturnType<Sandbox['close']>;

  constructor(parts: DockerSandboxParts) {
    const { attached, containers, image, policy, network, stalls, signal } = parts;
    this.#parts = parts;
    this.paths = policy.paths;
    this.searchPath = policy.env.PATH ?? '';
    this.isRoot = policy.uid === 0;
    this.imageId = image.id;
    this.unwritableWorkdir = image.unwritableWorkdir;
    this.#lostOffsetMs = -stalls.lostMs;
    this.#network = network;
    const setup = { policy, drop: image.drop, network: network !== undefined };
    const onSilence = () => this.#lose(explainSilence(attached.container, this.#hasUserProcesses));
    this.#supervisor = new Supervisor(attached.stream, setup, this.#lost.signal, onSilence);
    this.#files = new Files(this.#supervisor, policy, (message) => new TrialFault(this.#blame, message));
    this.#services = new Services({
      containers,
      stalls,
      sandboxId: attached.container.id,
      labels: parts.serviceLabels,
      limits: { ...policy.limits, container_bytes: policy.limits.memory_bytes },
      over: this.#over.signal,
      onLost: (fault) => this.#over.abort(fault),
      onExcess: this.#onExcess,
    });

    signal.addEventListener('abort', this.#onAbort);
    if (signal.aborted) this.#onAbort();
    finished(attached.stream, { writable: false }, () => {
      if (this.#closing) this.#lost.abort(this.#over.signal.reason);
      else this.#lose(explainEnd(containers.client.docker, attached.container.id, this.#blame));
    });
  }

  /** Makes the sandbox what its spec describes. */
  async start(services: readonly FoundService[], entrypoint: SandboxSpec['entrypoint']): Promise<void> {
    const { attached, containers, image, policy } = this.#parts;
    const { docker } = containers.client;
    if (image.workspaceTar) await this.unpack('workspace', image.workspaceTar);
    const watched = { container: attached.container, volumes: policy.onDisk ? image.volumes : [] };
    const needsOwner = policy.onDisk && policy.uid !== 0;
    if (needsOwner) await this.#enqueue(() => this.#files.handOver());
    // A change of owner copies the image's files into the container, and a new volume starts with them.
    const startBytes = needsOwner || watched.volumes.length > 0 ? await diskBytes(docker, watched) : 0;
    watchUsage(docker, { ...watched, startBytes }, policy.limits, this.#over.signal).then(this.#onExcess);

    if (services.length > 0) await this.#services.start(services);
    const argv = entrypoint?.argv ?? image.entrypoint;
    if (entrypoint && (argv.length > 0 || entrypoint.command))
      this.#entrypointLog = await startEntrypoint(
        this,
        { ...entrypoint, argv },
        this.isRoot ? 'image' : undefined,
      );
  }

  get lostMs(): number {
    return this.#parts.stalls.lostMs + this.#lostOffsetMs;
  }

  unpack(directory: Directory, tar: Buffer) {
    return this.#enqueue(() => this.#files.unpack(directory, tar));
  }

  place(directory: Directory, files: readonly SandboxFile[]) {
    return this.#enqueue(() => this.#files.place(directory, files));
  }

  clear(directory: Directory) {
    return this.#enqueue(() => this.#files.clear(directory));
  }

  write(path: string, content: string | Buffer, user?: string) {
    this.#blame = 'candidate';
    return this.#enqueue(() => this.#files.write(path, content, (argv) => this.#asUser({ argv, user }).argv));
  }

  read(directory: Directory, path: string, maxBytes: number, user?: string) {
    return this.#enqueue(() =>
      this.#files.read(directory, path, maxBytes, (argv) => this.#asUser({ argv, user }).argv),
    );
  }

  list(directory: Directory = 'workspace') {
    return this.#enqueue(() => this.#files.list(directory));
  }

  contains(paths: readonly string[]) {
    return this.#enqueue(() => this.#files.contains(paths));
  }

  hasProgram(name: string) {
    return this.#enqueue(() => this.#files.hasProgram(name));
  }

  snapshot(maxBytes: number, directory: Directory = 'workspace') {
    return archiveDirectory(this.#runScript, this.#files.pathOf(directory), maxBytes);
  }

  async restore(tar: Buffer) {
    await this.clear('workspace');
    await this.unpack('workspace', tar);
  }

  findPrograms(query: ProgramQuery) {
    return findPrograms(this.#runScript, this.paths.workspace, query);
  }

  trackChanges() {
    return trackChanges(this.#runScript, this.paths.workspace);
  }

  artifacts(globs: readonly string[]) {
    return collectArtifacts(this, globs);
  }

  run(command: Command, stop?: AbortSignal) {
    return this.#enqueue(async () => refuseCommand(command) ?? this.#run(this.#asUser(command), stop));
  }

  spawn(program: Program) {
    const { attached, image, policy } = this.#parts;
    const shell = () => openShell(attached.container, policy.onDisk ? '/' : undefined);
    return this.#enqueue(async () => {
      checkProgram(program);
      // The user's name and home exist only once the supervisor has read its script.
      await this.#supervisor.beforeSpawn();
      this.#hasUserProcesses = true;
      return spawnProcess(shell, this.#asUser(program), policy, image.drop, this.#killing.signal).catch(
        harnessFault('could not start a process'),
      );
    });
  }

  killProcesses() {
    return this.#enqueue(async () => {
      if (this.#parts.policy.keepProcesses) return;
      this.#killing.abort();
      this.#killing = new AbortController();
      await this.#supervisor.killAll();
      this.#hasUserProcesses = false;
    });
  }

  cutNetwork() {
    return this.#enqueue(async () => {
      if (this.#network === undefined) return;
      const network = this.#parts.containers.client.docker.getNetwork(this.#network);
      const cutting = network.disconnect({ Container: this.#parts.attached.container.id, Force: true });
      await withTimeout(cutting).catch(harnessFault("could not cut the sandbox's network"));
      this.#network = undefined;
    });
  }

  listen(onConnection: (connection: Duplex) => void) {
    return this.#withRelay((relay) => relay.listen(onConnection));
  }

  connect(port: number) {
    return this.#withRelay((relay) => relay.connect(port));
  }

  logs() {
    const logs = Object.fromEntries([...this.#services.logs].map(([name, log]) => [name, log.text()]));
    return this.#entrypointLog ? { [MAIN]: this.#entrypointLog(), ...logs } : logs;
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

  #asUser<P extends Program>(program: P): P {
    return asUser(program, this.isRoot, this.#parts.image.user);
  }

  async #run(command: Command, stop: AbortSignal | undefined): Promise<CommandResult> {
    const { timeoutMs, maxOutputBytes = DEFAULT_OUTPUT_BYTES } = command;
    const stdout = new CappedOutput(maxOutputBytes);
    const stderr = new CappedOutput(maxOutputBytes);
    const sinks = { stdout: stdout.add.bind(stdout), stderr: stderr.add.bind(stderr) };
    const stops = stop ? [stop, this.#over.signal] : [this.#over.signal];
    const wasQuiet = !this.#hasUserProcesses;
    const lostBefore = this.lostMs;

    this.#blame = 'candidate';
    this.#hasUserProcesses = true;
    const ending = await this.#supervisor.command(command, sinks, stops);
    this.#hasUserProcesses = ending.survivors !== 0;
    // The heartbeat misses a hold on this stream alone. The user's own processes can delay it too, and earn nothing.
    if (wasQuiet && ending.delayMs >= MIN_STALL_MS)
      this.#lostOffsetMs += Math.max(0, ending.delayMs - (this.lostMs - lostBefore));
    const lostMs = this.lostMs - lostBefore;
    if (ending.timedOut && explainsTimeout(lostMs, timeoutMs)) throw new Stalled(lostMs);

    const result = {
      exitCode: ending.status,
      stdout: stdout.text(),
      stderr: stderr.text(),
      timedOut: ending.timedOut,
      truncated: stdout.truncated || stderr.truncated,
    };
    const exhausted = await findExhausted(this.#supervisor, ending, result.stderr, this.#parts.policy);
    return exhausted ? { ...result, exhausted } : result;
  }

  /** Not queued: the relay does not need the supervisor. */
  async #withRelay<T>(use: (relay: Relay) => Promise<T>): Promise<T> {
    this.#over.signal.throwIfAborted();
    const onLost = (why: string) => this.#over.abort(new TrialFault('harness', `the relay was lost: ${why}`));
    this.#relay ??= this.#parts
      .startRelay()
      .then((attached) => new Relay(attached, onLost), harnessFault('could not start the relay'));
    return unlessAborted(this.#relay.then(use), this.#over.signal);
  }

  async #close(keep: boolean): ReturnType<Sandbox['close']> {
    const { attached, containers, policy, signal, log, onClosed } = this.#parts;
    signal.removeEventListener('abort', this.#onAbort);
    this.#over.abort(new TrialFault('harness', 'the sandbox is closed'));
    this.#killing.abort();
    const relay = await this.#relay?.catch(() => undefined);
    if (relay) containers.remove(relay.attached.name, relay.attached.stream);
    await this.#services.remove();
    try {
      if (keep) {
        await this.#queue;
        return { kept: await keepContainer(containers, attached, this.#supervisor, policy.onDisk) };
      }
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

  /** The supervisor takes one operation at a time, whatever the caller does. */
  #enqueue<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => {
      this.#over.signal.throwIfAborted();
      return operation();
    });
    this.#queue = result.catch(() => {});
    return unlessAborted(result, this.#over.signal);
  }

  readonly #runScript: RunScript = (...args) => this.#enqueue(() => this.#files.runScript(...args));

  readonly #onAbort = () => this.#over.abort(this.#parts.signal.reason);

  readonly #onExcess = (excess: string | undefined) => {
    if (excess) this.#over.abort(new TrialFault(this.#blame, excess));
  };

  async #lose(explaining: Promise<TrialFault>): Promise<void> {
    const fault = await explaining;
    this.#over.abort(fault);
    this.#lost.abort(fault);
  }
}

function harnessFault(what: string): (error: unknown) => never {
  return (error) => {
    throw new TrialFault('harness', `${what}: ${engineMessage(error)}`, { cause: error });
  };
}
