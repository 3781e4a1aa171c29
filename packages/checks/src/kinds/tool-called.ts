import { defineKind, MATCHING_OPTIONS } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { describeCalls, describeMatcher } from '../tools/describe-calls.ts';
import { findCalls, misfitOf } from '../tools/find-calls.ts';
import { matchesTool } from '../tools/matches-tool.ts';
import { toolMatcher } from '../tools/tool-matcher.ts';

export const toolCalled = defineKind({
  schema: toolMatcher.describe('The candidate made such a call, even one that was denied.'),
  options: () => MATCHING_OPTIONS,
  subject: describeMatcher,
  grade(matcher, { evidence, matching }) {
    const calls = findCalls(matcher, evidence, matching);
    if (!Array.isArray(calls)) return calls;
    if (calls.length > 0)
      return pass(calls.every((call) => call.self_reported) ? 'self-reported by the agent' : undefined);
    const tool = typeof matcher === 'string' ? matcher : matcher.tool;
    const nearest = evidence.toolCalls.findLast((call) => !tool || matchesTool(tool, call, evidence.byAgent));
    const misfit = nearest && misfitOf(matcher, nearest, matching);
    return fail(`${misfit ?? 'no such call'}; calls: ${describeCalls(evidence.toolCalls)}`);
  },
});
