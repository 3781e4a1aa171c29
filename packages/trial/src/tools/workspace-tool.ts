import { TrialFault } from '@evalq/core';
import type { Sandbox } from '@evalq/sandbox';
import { failure, type Tool, type ToolContext, type ToolOutcome } from './tool.ts';

interface WorkspaceTool<Field extends string> {
  name: string;
  description: string;
  /** Each is a required string; the value tells the model what it is for. */
  fields: Record<Field, string>;
  run(args: Record<Field, string>, sandbox: Sandbox, context: ToolContext): Promise<ToolOutcome>;
}

export function workspaceTool<Field extends string>(tool: WorkspaceTool<Field>): Tool {
  const { name, description, fields } = tool;
  const required = Object.keys(fields);
  const properties = Object.fromEntries(
    Object.entries(fields).map(([field, purpose]) => [field, { type: 'string', description: purpose }]),
  );
  const isComplete = (args: Record<string, unknown>): args is Record<Field, string> =>
    required.every((field) => typeof args[field] === 'string');

  return {
    definition: { name, description, parameters: { type: 'object', properties, required } },
    async run(args, context) {
      if (!context.sandbox)
        throw new TrialFault('harness', `${name} needs a sandbox, and this trial has none`);
      if (isComplete(args)) return tool.run(args, context.sandbox, context);
      return failure(`${name} takes these arguments, each a string: ${required.join(', ')}`);
    },
  };
}
