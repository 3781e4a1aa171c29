import type { ToolCall } from '@evalq/core';
import { defineKind } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { describeCalls, describeMatcher, describeMissingAnchor } from '../tools/describe-calls.ts';
import { findCalls } from '../tools/find-calls.ts';
import { readCall } from '../tools/read-call.ts';
import { toolMatcher } from '../tools/tool-matcher.ts';

export const toolNotCalled = defineKind({
  schema: toolMatcher.describe('The candidate made no such call, not even one that was denied.'),
  foldsCase: () => true,
  subject: describeMatcher,
  grade(matcher, { evidence, ignoreCase }) {
    if (evidence.turns === null && evidence.toolCalls.length === 0)
      return fail(
        'the calls are not known: give the target a model, or have the agent report turns and tool_calls',
      );
    const calls = findCalls(matcher, evidence, ignoreCase);
    if (!calls) return fail(describeMissingAnchor(evidence));
    if (calls.length > 0) return fail(`called ${describeCalls(calls)}`);
    if (typeof matcher === 'string' || matcher.exit_code === undefined) return pass();
    const unsure = findCalls({ ...matcher, exit_code: undefined }, evidence, ignoreCase)?.filter(
      hidesExitCode,
    );
    return unsure?.length ? fail(`the exit code is not known for ${describeCalls(unsure)}`) : pass();
  },
});

/** An agent program runs its own commands, and its traffic does not say how they ended. */
function hidesExitCode(call: ToolCall): boolean {
  return call.exit_code === undefined && call.name !== 'run_command' && readCall(call).verb === 'exec';
}
