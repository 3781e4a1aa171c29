import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { CappedOutput, DEFAULT_OUTPUT_BYTES } from '../capped-output.ts';
import { timerDelay } from '../timer-delay.ts';
import { unlessAborted } from '../unless-aborted.ts';
import { type Channel, demultiplex } from './demultiplex.ts';
import { MarkedOutput } from './marked-output.ts';
import { printBytes, quoteAll } from './quote.ts';
import { SUPERVISOR_PROCESSES, type SupervisorSetup, supervisorScript } from './supervisor-script.ts';

/** Input up to this size goes inside the script, which saves a round trip and three processes. */
const INLINE_BYTES = 16 * 1024;
const STALL_MS = 60_000;
const SLOWEST_BYTES_PER_MS = 500;

export interface Ending {
  status: number;
  /** The kernel killed a process for memory since the operation before. */
  outOfMemory: boolean;
  /** Processes and threads left besides the supervisor's; undefined where the runtime does not say. */
  survivors: number | undefined;
}

export interface Reply extends Ending {
  stdout: Buffer;
  stderr: string;
}

export interface Call {
  as: 'root' | 'user';
  argv: readonly string[];
  input?: Buffer;
  /** Output past this is dropped. */
  maxBytes?: number;
}

type Sinks = Record<Channel, (data: Buffer) => void>;

/** The worker's end of the supervisor script. One operation at a time; all reject once `lost` aborts. */
export class Supervisor {
  #onData: (channel: Channel, data: Buffer) => void = () => {};
  #memoryKills = 0;
  /** The line that the last command's watcher is still waiting for. */
  #owed = '';

  constructor(
    private readonly stream: Duplex,
    setup: SupervisorSetup,
    private readonly lost: AbortSignal,
    private readonly onStall: () => void,
  ) {
    stream.on(
      'data',
      demultiplex((channel, data) => this.#onData(channel, data)),
    );
    stream.write(supervisorScript(setup));
  }

  /** Runs text in the supervisor's own shell; it can print to descriptor 3. */
  shell(text: string): Promise<Reply> {
    return this.#collect(`begin; ${text}`, DEFAULT_OUTPUT_BYTES);
  }

  call({ as, argv, input, maxBytes = DEFAULT_OUTPUT_BYTES }: Call): Promise<Reply> {
    const program = `(as_${as} ${quoteAll(argv)})`;
    if (!input) return this.#collect(`begin; ${program} </dev/null`, maxBytes);
    if (input.length <= INLINE_BYTES)
      return this.#collect(`begin; ${printBytes(input)} | ${program}`, maxBytes);
    const draining = `{ ${program}; status=$?; cat >/dev/null || kill -TERM 1; exit $status; }`;
    return this.#collect(`begin; receive ${input.length} | ${draining}`, maxBytes, input);
  }

  /** `words` are variables and then an argv, as `env` takes them. */
  async command(words: readonly string[], sinks: Sinks, timeoutMs: number, stops: AbortSignal[]) {
    let pid: string | undefined;
    let timedOut = false;
    let killed = false;
    let stall = this.#stallAfter(STALL_MS);
    const killIfDue = () => {
      if (!timedOut || killed || pid === undefined) return;
      killed = true;
      this.stream.write(`${pid}\n`);
      stall = this.#stallAfter(STALL_MS);
    };
    const expire = () => {
      timedOut = true;
      killIfDue();
    };
    const cancelTimeout = afterPendingInput(timeoutMs, expire);
    if (stops.some((stop) => stop.aborted)) expire();
    for (const stop of stops) stop.addEventListener('abort', expire);
    try {
      const text = `watch_command; (as_command ${quoteAll(words)})`;
      const ending = await this.#exchange(text, sinks, 1, (note) => {
        stall();
        pid = note;
        killIfDue();
      });
      this.#owed = killed ? '' : '\n';
      return { ...this.#retireIfHeld(ending), timedOut };
    } finally {
      stall();
      cancelTimeout();
      for (const stop of stops) stop.removeEventListener('abort', expire);
    }
  }

  async killAll(): Promise<void> {
    await this.#collect('kill_all; begin', 0);
  }

  /** Only a process that this command left can hold the pipes, but any survivor might be one. */
  #retireIfHeld(ending: Ending): Ending {
    if (ending.survivors === 0) return ending;
    this.stream.write(`${this.#owed}retire_pipes\n`);
    this.#owed = '';
    return ending;
  }

  async #collect(text: string, maxBytes: number, input?: Buffer): Promise<Reply> {
    const chunks: Buffer[] = [];
    const stderr = new CappedOutput(2000);
    let room = maxBytes;
    const sinks: Sinks = {
      stdout(data) {
        if (room > 0) chunks.push(data.subarray(0, room));
        room -= data.length;
      },
      stderr: (data) => stderr.add(data),
    };
    const stall = this.#stallAfter(STALL_MS + (input?.length ?? 0) / SLOWEST_BYTES_PER_MS);
    // A shell reads ahead, so input is sent only once it has taken in the whole operation.
    const ending = await this.#exchange(text, sinks, 0, () => input && this.stream.write(input)).finally(
      stall,
    );
    return { ...ending, stdout: Buffer.concat(chunks), stderr: stderr.text().trim() };
  }

  async #exchange(
    text: string,
    sinks: Sinks,
    watchers: number,
    onBegin: (note: string) => void,
  ): Promise<Ending> {
    this.lost.throwIfAborted();
    const marker = `@${randomBytes(16).toString('hex')}`;
    const channels = {
      stdout: new MarkedOutput(marker, sinks.stdout),
      stderr: new MarkedOutput(marker, sinks.stderr),
    };
    const { notes } = channels.stdout;
    const ended = new Promise<void>((resolve) => {
      this.#onData = (channel, data) => {
        const begun = notes.length > 0;
        channels[channel].add(data);
        if (!begun && notes[0] !== undefined) onBegin(notes[0]);
        if (channels.stdout.ended && channels.stderr.ended) resolve();
      };
    });
    // The braces keep the shell from running any of an operation that arrives in part.
    this.stream.write(`${this.#owed}{ mark=${marker}; ${text}; finish; }\n`);
    this.#owed = '';
    await unlessAborted(ended, this.lost);

    const [status = 1, kills = 0, tasks = 0] = (notes[1] ?? '').split(' ').map(Number);
    const outOfMemory = kills > this.#memoryKills;
    this.#memoryKills = kills;
    const survivors =
      tasks < SUPERVISOR_PROCESSES ? undefined : Math.max(0, tasks - SUPERVISOR_PROCESSES - watchers);
    return { status, outOfMemory, survivors };
  }

  #stallAfter(ms: number): () => void {
    return afterPendingInput(ms, this.onStall);
  }
}

/** A timer that lets a reply that has already arrived go first, as after a pause of this process. Gives its cancel. */
function afterPendingInput(ms: number, action: () => void): () => void {
  let grace: NodeJS.Timeout | undefined;
  const timer = setTimeout(() => {
    grace = setTimeout(action, 5);
  }, timerDelay(ms));
  return () => {
    clearTimeout(timer);
    clearTimeout(grace);
  };
}
