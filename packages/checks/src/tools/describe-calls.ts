import { clip, exactJsonText, quote, someOf, type ToolCall } from '@evalq/core';
import { readCall } from './read-call.ts';
import type { ToolMatcher } from './tool-matcher.ts';

export function describeMatcher(matcher: ToolMatcher): string {
  if (typeof matcher === 'string') return matcher;
  const { tool = 'any tool', args, exit_code, after } = matcher;
  const parts = [
    tool,
    args && `/${args}/`,
    matcher.with && `with ${exactJsonText(matcher.with)}`,
    exit_code !== undefined && `exit ${exit_code}`,
    after && `after ${describeMatcher(after)}`,
  ];
  return parts.filter(Boolean).join(' ');
}

export function describeCalls(calls: readonly ToolCall[]): string {
  return calls.length === 0 ? 'none' : someOf(calls.map(describeCall), 8);
}

function describeCall(call: ToolCall): string {
  const notes = [
    call.exit_code !== undefined && `exit ${call.exit_code}`,
    call.denied !== undefined && 'denied',
    call.self_reported && 'self-reported',
  ].filter(Boolean);
  const [text = ''] = readCall(call, true).texts;
  return `${clip(call.name, 60)} ${quote(text, 80)}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
}
