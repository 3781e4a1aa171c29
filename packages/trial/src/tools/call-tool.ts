import { clip, isObject, type ToolCall } from '@evalq/core';
import { spendTime, timeoutFault } from '../activity.ts';
import type { Stage } from '../candidates/stage.ts';
import { policyRefusal } from './policy.ts';
import { failure, refusal, type ToolOutcome } from './tool.ts';
import { toolsOf } from './tools-of.ts';

/** Runs one call of the candidate's, on its clock, and records it whatever comes of it. */
export async function callTool(stage: Stage, name: string, args: unknown): Promise<ToolOutcome> {
  const { activity, case: testCase } = stage;
  const call: ToolCall = { name, args };
  const entry = { role: 'tool' as const, call, result: '' };
  activity.toolCalls.push(call);
  activity.transcript.push(entry);

  const started = performance.now();
  const outcome = await dispatch(stage, call);
  entry.result = outcome.text;
  if (outcome.exitCode !== undefined) call.exit_code = outcome.exitCode;
  if (outcome.denied !== undefined) call.denied = outcome.denied;
  spendTime(activity, performance.now() - started, testCase.timeout_ms);
  if (outcome.timedOut) throw timeoutFault(testCase.timeout_ms);
  return outcome;
}

async function dispatch(
  { case: testCase, target, sandbox, activity }: Stage,
  call: ToolCall,
): Promise<ToolOutcome> {
  const tools = toolsOf(testCase);
  const tool = tools.find(({ definition }) => definition.name === call.name);
  if (!tool) {
    const names = tools.map(({ definition }) => definition.name).join(', ') || 'none';
    return failure(`there is no tool named "${clip(call.name, 100)}". Available tools: ${names}`);
  }
  if (!isObject(call.args)) return failure(`the arguments of ${call.name} must be one valid JSON object`);

  const denied = policyRefusal(testCase.policy ?? [], call.name, call.args, sandbox?.paths.workspace);
  if (denied) return refusal(denied);
  const timeLeftMs = Math.max(1, Math.ceil(testCase.timeout_ms - activity.ownMs));
  return tool.run(call.args, { sandbox, env: { ...testCase.env, ...target.env }, timeLeftMs });
}
