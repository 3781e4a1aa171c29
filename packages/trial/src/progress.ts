import {
  asText,
  isObject,
  type Message,
  parseArguments,
  type RequestedCall,
  type RunningTrial,
} from '@evalq/core';

/** `step` is whole, and may hold a secret. */
export type Activity = Pick<RunningTrial, 'phase' | 'waiting_for' | 'model' | 'step'>;

/** A function, where the text takes work to make. */
type Step = string | (() => string);

type TimedActivity = Activity & { since: number };

/** What evalq and the common agents call their tool for commands. */
const COMMAND_TOOLS = /^(run_command|bash|shell|exec_command|execute_bash|run_shell_command)$/i;

/** What an attempt is doing, for whoever asks. It holds only references, and does its work when it is read. */
export class TrialProgress {
  private base: { phase: Activity['phase']; step?: Step; since: number } = {
    phase: 'setup',
    since: Date.now(),
  };
  private readonly open = new Set<{ activity: TimedActivity }>();
  private readonly transcripts: (readonly Message[])[] = [];

  /** Sets what the attempt is doing whenever no request or call is open. */
  enter(phase: Activity['phase'], step?: Step): void {
    this.base = { phase, step, since: Date.now() };
  }

  /** Opens a request or a call. */
  begin(activity: Activity): { update(activity: Activity): void; end(): void } {
    const entry = { activity: { ...activity, since: Date.now() } };
    this.open.add(entry);
    return {
      update(next) {
        const isSame = next.phase === entry.activity.phase && next.waiting_for === entry.activity.waiting_for;
        if (!isSame) entry.activity = { ...next, since: Date.now() };
      },
      end: () => void this.open.delete(entry),
    };
  }

  /** `messages` may grow afterwards. */
  follow(messages: readonly Message[]): void {
    this.transcripts.push(messages);
  }

  get messages(): Message[] {
    // A step's messages are also in the whole trial's, once the step has ended.
    return [...new Set(this.transcripts.flat())];
  }

  /** Of several open requests or calls, the one that began first. */
  get current(): TimedActivity {
    const [open] = this.open;
    const { phase, step: own, since: entered } = this.base;
    const base = { phase, step: typeof own === 'function' ? own() : own, since: entered };
    const activity = open ? { ...open.activity, step: open.activity.step ?? base.step } : base;
    if (activity.step !== undefined || phase !== 'candidate') return activity;

    const last = this.messages.at(-1);
    if (!last) return activity;
    const call = last.role === 'assistant' ? last.calls[0] : undefined;
    const step = `${last.role === 'tool' ? `result of ${last.name}` : last.role}: ${last.text}`;
    if (open) return { ...activity, step: call ? callActivity(call).step : step };
    // An agent runs its own tools, so a call with no request after it is taken to be running.
    const since = Math.max(activity.since, last.at ?? 0);
    return call ? { ...callActivity(call), since } : { ...activity, step, since };
  }
}

export function callActivity({ name, arguments: json }: RequestedCall): Activity {
  const args = COMMAND_TOOLS.test(name) ? parseArguments(json) : undefined;
  const command = isObject(args) ? (args.command ?? args.cmd) : undefined;
  return command === undefined
    ? { phase: 'tool', step: `${name} ${json}` }
    : { phase: 'command', step: asText(command) };
}
