import type { ToolCall } from '@evalq/core';
import { CODER } from './tools/coder-verbs.ts';
import { firstWord, plainPath, readCall } from './tools/read-call.ts';

/**
 * Whether a call fits `@coder`, `@coder <verb>` or a tool's name, the last two optionally followed by the
 * start of the arguments. Letter case and the amount of white space make no difference.
 */
export function matchesTool(pattern: string, call: ToolCall): boolean {
  const [name, rest] = firstWord(pattern.toLowerCase());
  if (name !== CODER && name !== call.name.toLowerCase()) return false;
  const view = readCall(call);
  if (name === CODER && view.verb === undefined) return false;
  const [verb, start] = name === CODER ? firstWord(rest) : ['', rest];
  if (verb !== '' && verb !== view.verb) return false;
  if (start === '') return true;
  const starts = view.verb === 'exec' ? [start] : [start, plainPath(start)];
  return view.texts.map(loose).some((text) => starts.some((wanted) => text.startsWith(loose(wanted))));
}

function loose(text: string): string {
  return text.trim().replace(/\s+/g, ' ').toLowerCase().normalize();
}
