import { explainsTimeout, MIN_STALL_MS, Stalled, type StallWatch } from '@evalq/core/stalls';
import type Docker from 'dockerode';
import { asUser } from '../../guest/as-user.ts';
import { findExhausted } from '../../guest/find-exhausted.ts';
import { spawnProcess } from '../../guest/spawn.ts';
import type { Policy } from '../../policy/policy.ts';
import { checkProgram, refuseCommand } from '../../policy/refuse-command.ts';
import type { Command, CommandResult, Program, SandboxProcess } from '../../sandbox.ts';
import { CappedOutput, DEFAULT_OUTPUT_BYTES } from '../../util/capped-output.ts';
import { openShell } from '../containers/open-shell.ts';
import type { ProbedImage } from '../images/probe-image.ts';
import { harnessFault } from './explain-loss.ts';
import type { Session } from './session.ts';

/** Runs, starts and kills the user's processes in one sandbox. Call its methods from the session's queue. */
export class UserProcesses {
  /** Added to the engine's lost time, this gives the sandbox's own. */
  #lostOffsetMs: number;
  /** Aborts when the user's present processes are about to be killed. */
  #killing = new AbortController();

  constructor(
    private readonly session: Session,
    private readonly container: Docker.Container,
    private readonly image: ProbedImage,
    private readonly policy: Policy,
    private readonly stalls: StallWatch,
  ) {
    this.#lostOffsetMs = -stalls.lostMs;
  }

  get lostMs(): number {
    return this.stalls.lostMs + this.#lostOffsetMs;
  }

  asUser<P extends Program>(program: P): P {
    return asUser(program, this.policy.uid === 0, this.image.user);
  }

  async run(command: Command, stop: AbortSignal | undefined): Promise<CommandResult> {
    return refuseCommand(command) ?? this.#run(this.asUser(command), stop);
  }

  async spawn(program: Program): Promise<SandboxProcess> {
    const { session, container, image, policy } = this;
    checkProgram(program);
    // The user's name and home exist only once the supervisor has read its script.
    await session.supervisor.beforeSpawn();
    session.hasUserProcesses = true;
    const shell = () => openShell(container, policy.onDisk ? '/' : undefined);
    return spawnProcess(shell, this.asUser(program), policy, image.drop, this.#killing.signal).catch(
      harnessFault('could not start a process'),
    );
  }

  async killAll(): Promise<void> {
    if (this.policy.keepProcesses) return;
    this.expectKill();
    await this.session.supervisor.killAll();
    this.session.hasUserProcesses = false;
  }

  /** Call before anything kills the spawned processes, whose unread output would hold up the engine. */
  expectKill(): void {
    this.#killing.abort();
    this.#killing = new AbortController();
  }

  async #run(command: Command, stop: AbortSignal | undefined): Promise<CommandResult> {
    const { session } = this;
    const { timeoutMs, maxOutputBytes = DEFAULT_OUTPUT_BYTES } = command;
    const stdout = new CappedOutput(maxOutputBytes);
    const stderr = new CappedOutput(maxOutputBytes);
    const sinks = { stdout: stdout.add.bind(stdout), stderr: stderr.add.bind(stderr) };
    const stops = stop ? [stop, session.ended] : [session.ended];
    const wasQuiet = !session.hasUserProcesses;
    const lostBefore = this.lostMs;

    session.blame = 'candidate';
    session.hasUserProcesses = true;
    const ending = await session.supervisor.command(command, sinks, stops);
    session.hasUserProcesses = ending.survivors !== 0;
    // The heartbeat misses a stall of this stream alone. The user's own processes can cause one too, which is not excused.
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
    const exhausted = await findExhausted(session.supervisor, ending, result.stderr, this.policy);
    return exhausted ? { ...result, exhausted } : result;
  }
}
