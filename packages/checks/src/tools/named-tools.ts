import type { Check } from '../check.ts';
import { specsOf } from '../members.ts';
import { CODER } from './coder-verbs.ts';
import { firstWord } from './read-call.ts';
import type { ToolMatcher } from './tool-matcher.ts';

export interface NamedTool {
  /** A tool's name, `@coder` or `@coder <verb>`, without the start of any arguments. */
  name: string;
  /** It stands under `after`, where a call from the case's history can match it too. */
  isAnchor: boolean;
}

/** The tools that the tool checks in `check` name, at any depth. */
export function namedTools(check: Check): NamedTool[] {
  return ['tool_called', 'tool_not_called']
    .flatMap((kind) => specsOf<ToolMatcher>(check, kind))
    .flatMap((matcher) => namedBy(matcher, false));
}

function namedBy(matcher: ToolMatcher, isAnchor: boolean): NamedTool[] {
  const { tool, after } = typeof matcher === 'string' ? { tool: matcher } : matcher;
  const anchors = after === undefined ? [] : namedBy(after, true);
  if (tool === undefined) return anchors;
  const [word, rest] = firstWord(tool);
  const name = word.toLowerCase() === CODER ? `${word} ${firstWord(rest)[0]}`.trimEnd() : word;
  return [{ name, isAnchor }, ...anchors];
}
