import type { ToolDefinition } from '@evalq/models';
import type { Sandbox } from '@evalq/sandbox';

export interface ToolContext {
  sandbox: Sandbox | undefined;
  env: Readonly<Record<string, string>>;
  /** The case's `user`. */
  user?: string;
  timeLeftMs: number;
}

export interface ToolOutcome {
  /** What the model is told. */
  text: string;
  isError?: boolean;
  exitCode?: number;
  /** Why the policy or the jail refused the call. */
  denied?: string;
  /** The call used up the candidate's time. */
  timedOut?: boolean;
}

export interface Tool {
  definition: ToolDefinition;
  run(args: Record<string, unknown>, context: ToolContext): Promise<ToolOutcome>;
  /** For a tool that holds something for the length of the trial. */
  close?(): Promise<void>;
}

export function failure(reason: string): ToolOutcome {
  return { text: `Error: ${reason}`, isError: true };
}

export function refusal(reason: string): ToolOutcome {
  return { text: `Refused: ${reason}`, isError: true, denied: reason };
}
