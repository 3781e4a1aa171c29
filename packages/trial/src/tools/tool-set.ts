import {
  type CannedTool,
  type Case,
  clip,
  isObject,
  parseArguments,
  type RequestedCall,
  type ToolMessage,
  TrialFault,
} from '@evalq/core';
import type { CandidateContext } from '../candidates/context.ts';
import { timeoutFault } from '../candidates/evidence-recorder.ts';
import { patchFile, readFile, writeFile } from './file-tools.ts';
import { policyRefusal } from './policy.ts';
import { bashRunCommand, jailedRunCommand, runCommand } from './run-command.ts';
import { failure, refusal, type Tool, type ToolOutcome } from './tool.ts';

/** The tools that are known from the case alone. */
export function toolsOf({ mode, tools = [], allow_commands, shell: program }: Case): Tool[] {
  const canned = tools.map(cannedTool);
  if (mode === 'chat') return canned;
  const shell = allow_commands
    ? jailedRunCommand(allow_commands)
    : program === 'bash'
      ? bashRunCommand
      : runCommand;
  return [shell, readFile, writeFile, patchFile, ...canned];
}

function cannedTool({ result, ...definition }: CannedTool): Tool {
  return { definition, run: async () => ({ text: result }) };
}

/** The tools of one trial. They open during setup, and close before grading. */
export class ToolSet {
  private constructor(
    private readonly context: CandidateContext,
    readonly all: readonly Tool[],
  ) {}

  static async open(context: CandidateContext): Promise<ToolSet> {
    const { case: testCase, target, sandbox } = context;
    const usesBash = testCase.shell === 'bash' && (target.kind === 'model' || target.kind === 'solution');
    if (usesBash && !(await sandbox?.hasProgram('bash')))
      throw new TrialFault('setup', 'the image has no bash, which this case runs its commands with');
    return new ToolSet(context, toolsOf(context.case));
  }

  /** Runs one call on the candidate's clock, and records its result. */
  async call(call: RequestedCall): Promise<ToolMessage> {
    const { recorder, case: testCase } = this.context;
    const started = performance.now();
    const { text, isError, exitCode, denied, timedOut } = await this.dispatch(call);
    const ms = performance.now() - started;
    const message: ToolMessage = {
      role: 'tool',
      call_id: call.id,
      name: call.name,
      text,
      is_error: isError,
      exit_code: exitCode,
      denied,
      duration_ms: Math.round(ms),
    };
    recorder.add(message);
    recorder.spendTime(ms);
    if (timedOut) throw timeoutFault(testCase.timeout_ms);
    return message;
  }

  async close(): Promise<void> {
    for (const tool of this.all) await tool.close?.();
  }

  private async dispatch({ name, arguments: json }: RequestedCall): Promise<ToolOutcome> {
    const { case: testCase, target, sandbox, recorder } = this.context;
    const tool = this.all.find(({ definition }) => definition.name === name);
    if (!tool) {
      const names = this.all.map(({ definition }) => definition.name).join(', ') || 'none';
      return failure(`there is no tool named "${clip(name, 100)}". Available tools: ${names}`);
    }
    const args = parseArguments(json);
    if (!isObject(args)) return failure(`the arguments of ${name} must be one valid JSON object`);

    const denied = policyRefusal(testCase.policy ?? [], name, args, sandbox?.paths.workspace);
    if (denied) return refusal(denied);
    const timeLeftMs = Math.max(1, Math.ceil(testCase.timeout_ms - recorder.ownMs));
    return tool.run(args, {
      sandbox,
      env: { ...testCase.env, ...target.env },
      user: testCase.user,
      timeLeftMs,
    });
  }
}
