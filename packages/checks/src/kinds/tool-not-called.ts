import { defineKind, MATCHING_OPTIONS } from '../kind.ts';
import { fail, pass } from '../outcome.ts';
import { describeCalls, describeMatcher } from '../tools/describe-calls.ts';
import { findCalls } from '../tools/find-calls.ts';
import { toolMatcher } from '../tools/tool-matcher.ts';

export const toolNotCalled = defineKind({
  schema: toolMatcher.describe('The candidate made no such call, not even one that was denied.'),
  options: () => MATCHING_OPTIONS,
  subject: describeMatcher,
  grade(matcher, { evidence, matching }) {
    const calls = findCalls(matcher, evidence, matching);
    if (!Array.isArray(calls)) return calls;
    return calls.length === 0 ? pass() : fail(`called ${describeCalls(calls)}`);
  },
});
