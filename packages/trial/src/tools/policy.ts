import { posix } from 'node:path';
import { matchesTool } from '@evalq/checks';
import type { PolicyRule, ToolCall } from '@evalq/core';
import { readCommandLine } from '@evalq/core';
import { relativePath } from './relative-path.ts';

const FILE_TOOLS = new Set(['read_file', 'write_file', 'patch_file']);
const KEYWORDS = new Set(['!', '{', '}', 'if', 'then', 'elif', 'else', 'fi', 'while', 'until', 'do', 'done']);
const WRAPPERS = new Set([
  'busybox',
  'command',
  'env',
  'exec',
  'nice',
  'nohup',
  'sudo',
  'time',
  'timeout',
  'xargs',
]);
const SHELLS = new Set(['sh', 'bash', 'dash', 'ash', 'zsh']);
const MAX_NESTING = 8;

/** Why the policy refuses a call, if it does. A call that no rule matches is allowed. */
export function policyRefusal(
  rules: readonly PolicyRule[],
  name: string,
  args: Record<string, unknown>,
  workspace = '/',
): string | undefined {
  if (rules.length === 0) return undefined;
  for (const call of actionsOf(name, args, workspace)) {
    const rule = decidingRule(rules, call);
    if (rule?.action === 'deny') return `the policy denies "${rule.pattern}"`;
    if (rule?.action === 'ask')
      return `the policy asks for approval of "${rule.pattern}", and nobody can give it`;
  }
  return undefined;
}

/** The most specific rule that matches; of equals, one that refuses. */
function decidingRule(rules: readonly PolicyRule[], call: ToolCall): PolicyRule | undefined {
  const rank = ({ pattern, action }: PolicyRule) => 2 * specificity(pattern) + (action === 'allow' ? 0 : 1);
  return rules.filter(({ pattern }) => matchesTool(pattern, call)).sort((a, b) => rank(b) - rank(a))[0];
}

/** `@coder`, then one tool under either of its names, then ever longer starts of its arguments. */
function specificity(pattern: string): number {
  const words = pattern.trim().toLowerCase().split(/\s+/);
  const [tool, ...rest] = words[0] === '@coder' ? words.slice(1) : words;
  return tool === undefined ? 0 : 1 + rest.join(' ').length;
}

/** Everything that a call would do, plainly spelled, so that chaining or `./` does not slip past a rule. */
function actionsOf(name: string, args: Record<string, unknown>, workspace: string): ToolCall[] {
  if (FILE_TOOLS.has(name) && typeof args.path === 'string') {
    return [{ name, args: { ...args, path: relativePath(args.path, workspace) ?? args.path } }];
  }
  if (name !== 'run_command' || typeof args.command !== 'string') return [{ name, args }];
  const commands = commandsIn(args.command, MAX_NESTING).map((words) => words.join(' '));
  return (commands.length > 0 ? commands : [args.command]).map((command) => ({ name, args: { command } }));
}

function commandsIn(line: string, depth: number): string[][] {
  return readCommandLine(line).commands.flatMap((words) => unwrap(words, depth));
}

/** A command, and the commands that it plainly starts. */
function unwrap(words: string[], depth: number): string[][] {
  const start = words.findIndex((word) => !KEYWORDS.has(word) && !/^\w+=/.test(word));
  const [path, ...rest] = start < 0 ? [] : words.slice(start);
  if (path === undefined) return [];
  // A script in the workspace keeps its path: ./git is not git.
  const program = /^(\/usr(\/local)?)?\/s?bin\/[^/]+$/.test(path) ? posix.basename(path) : path;
  const command = [program, ...rest];
  if (depth === 0) return [command];

  if (program === 'eval') return [command, ...commandsIn(rest.join(' '), depth - 1)];
  if (SHELLS.has(program)) {
    const flag = rest.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
    return flag < 0 ? [command] : [command, ...commandsIn(rest[flag + 1] ?? '', depth - 1)];
  }
  const inner = WRAPPERS.has(program) ? rest.findIndex((word) => !/^[-\d]/.test(word)) : -1;
  return inner < 0 ? [command] : [command, ...unwrap(rest.slice(inner), depth - 1)];
}
