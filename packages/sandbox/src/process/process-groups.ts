import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { notStarted } from '../policy/refuse-command.ts';
import type { Command, CommandResult, Program, SandboxProcess } from '../sandbox.ts';
import { CappedOutput, DEFAULT_OUTPUT_BYTES, LOG_BYTES } from '../util/capped-output.ts';
import { timerDelay } from '../util/timer-delay.ts';

/** How long output is still read after a command has ended while a child of it holds the pipes. */
const DRAIN_MS = 50;
/** Where nothing reaps orphans, a killed group lingers as zombies, which run nothing. */
const LINGER_MS = 200;

/** Runs each command in a process group of its own, and remembers the groups that outlive their command. */
export class ProcessGroups {
  readonly #groups = new Set<number>();
  readonly #heldPipes: Readable[] = [];

  async run(command: Command, cwd: string, stop: AbortSignal[]): Promise<CommandResult> {
    const [program = '', ...args] = command.argv;
    const child = spawn(program, args, {
      cwd,
      env: command.env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const group = child.pid;
    if (group === undefined) {
      const error = await new Promise<NodeJS.ErrnoException>((resolve) => child.once('error', resolve));
      return error.code === 'ENOENT'
        ? notStarted(127, `${program}: not found`)
        : notStarted(126, `${program}: cannot be run (${error.code})`);
    }
    this.#groups.add(group);
    const stdout = capture(child.stdout, command);
    const stderr = capture(child.stderr, command);
    const closed = new Promise((resolve) => child.once('close', resolve));

    let timedOut = false;
    const kill = () => {
      timedOut = true;
      signalGroup(group, 'SIGKILL');
    };
    const timer = setTimeout(kill, timerDelay(command.timeoutMs));
    for (const signal of stop) signal.addEventListener('abort', kill);
    if (stop.some((signal) => signal.aborted)) kill();
    const exitCode = await exitCodeOf(child);
    clearTimeout(timer);
    for (const signal of stop) signal.removeEventListener('abort', kill);

    await Promise.race([closed, sleep(DRAIN_MS).then(() => setImmediate())]);
    for (const pipe of [child.stdout, child.stderr])
      if (!pipe.destroyed) this.#heldPipes.push(pipe.removeAllListeners('data').resume());
    this.#forgetEmptyGroups();
    const truncated = stdout.truncated || stderr.truncated;
    return { exitCode, stdout: stdout.text(), stderr: stderr.text(), timedOut, truncated };
  }

  spawn({ argv, env }: Program, cwd: string): SandboxProcess {
    // Through a shell, so that a missing program is an exit code and a message, as it is in a container.
    const child = spawn('/bin/sh', ['-c', 'exec "$@"', 'sh', ...argv], { cwd, env, detached: true });
    const { pid: group, stdin, stdout } = child;
    if (group !== undefined) this.#groups.add(group);
    const stderr = new CappedOutput(LOG_BYTES);
    child.stderr.on('data', (chunk: Buffer) => stderr.add(chunk));
    stdin.on('error', () => {});
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exited = exitCodeOf(child).finally(async () => {
      await Promise.race([closed, sleep(DRAIN_MS)]);
      this.#forgetEmptyGroups();
    });
    const kill = async () => {
      if (group !== undefined && this.#groups.has(group)) signalGroup(group, 'SIGKILL');
      await exited;
    };
    // Node throws away what a child printed if nothing reads it by the time the child ends.
    return { stdin, stdout: stdout.pipe(new PassThrough()), stderr: () => stderr.text(), exited, kill };
  }

  async killAll(): Promise<void> {
    for (const group of this.#groups) signalGroup(group, 'SIGKILL');
    for (let waited = 0; this.#groups.size > 0 && waited < LINGER_MS; waited += 5) {
      await sleep(5);
      this.#forgetEmptyGroups();
    }
    this.#groups.clear();
    for (const pipe of this.#heldPipes.splice(0)) pipe.destroy();
  }

  /** The number of an empty group can go to an unrelated process, which must never be signalled. */
  #forgetEmptyGroups(): void {
    for (const group of this.#groups) if (!signalGroup(group, 0)) this.#groups.delete(group);
  }
}

function exitCodeOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    child.once('error', () => resolve(126));
    child.once('exit', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  });
}

function capture(pipe: Readable, { maxOutputBytes = DEFAULT_OUTPUT_BYTES }: Command): CappedOutput {
  const output = new CappedOutput(maxOutputBytes);
  pipe.on('data', (chunk: Buffer) => output.add(chunk));
  return output;
}

function signalGroup(group: number, signal: 'SIGKILL' | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}
