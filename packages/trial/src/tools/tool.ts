import type { ToolMessage } from '@evalq/core';
import type { ToolDefinition } from '@evalq/models';
import type { Sandbox } from '@evalq/sandbox';

export interface ToolContext {
  sandbox: Sandbox | undefined;
  env: Readonly<Record<string, string>>;
  /** The case's `user`. */
  user?: string;
  timeLeftMs: number;
  /** The arguments as the model wrote them. */
  json: string;
}

export interface ToolOutcome {
  /** What the model is told. */
  text: string;
  images?: ToolMessage['images'];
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
  /** The MCP server that has it. */
  server?: string;
}

export function failure(reason: string): ToolOutcome {
  return { text: `Error: ${reason}`, isError: true };
}

export function refusal(reason: string): ToolOutcome {
  return { text: `Refused: ${reason}`, isError: true, denied: reason };
}
