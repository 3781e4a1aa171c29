import type { ToolCall } from '@evalq/core';
import type { Evidence } from '../check.ts';
import { matchesTool } from '../matches-tool.ts';
import { compilePattern } from '../text/compile-pattern.ts';
import { readCall } from './read-call.ts';
import type { ToolMatcher } from './tool-matcher.ts';

/** The candidate's calls that fit; undefined where the matcher's `after` never matched. */
export function findCalls(
  matcher: ToolMatcher,
  evidence: Evidence,
  ignoreCase: boolean,
): ToolCall[] | undefined {
  const { givenCalls, toolCalls } = evidence;
  // An agent's own list repeats what was seen in its traffic, so order holds only within each of the two.
  const sequences = [
    toolCalls.filter((call) => !call.self_reported),
    toolCalls.filter((call) => call.self_reported),
  ];
  const found = sequences.map((own) => {
    const calls = [...givenCalls, ...own];
    const positions = positionsOf(matcher, calls, ignoreCase);
    return positions?.flatMap((position) => own[position - givenCalls.length] ?? []);
  });
  return found.some(Boolean) ? found.flatMap((calls) => calls ?? []) : undefined;
}

function positionsOf(
  matcher: ToolMatcher,
  calls: readonly ToolCall[],
  ignoreCase: boolean,
): number[] | undefined {
  const { tool, args, exit_code, after } = typeof matcher === 'string' ? { tool: matcher } : matcher;
  const anchor = after === undefined ? -1 : positionsOf(after, calls, ignoreCase)?.[0];
  if (anchor === undefined) return undefined;
  const sought = args === undefined ? undefined : compilePattern(args, ignoreCase);
  const fits = (call: ToolCall) =>
    (tool === undefined || matchesTool(tool, call)) &&
    (exit_code === undefined || call.exit_code === exit_code) &&
    (sought === undefined || readCall(call).texts.some(sought.isIn));
  return calls.flatMap((call, position) => (position > anchor && fits(call) ? [position] : []));
}
