export const CODER = '@coder';

/**
 * Each verb's tools: evalq's own first, then the names that agent programs give the same tool, or
 * `tool_not_called: "@coder write"` would pass whatever such an agent wrote.
 */
const TOOLS_BY_VERB = {
  exec: ['run_command', 'bash', 'shell', 'shell_command', 'exec_command', 'exec'],
  read: ['read_file', 'read'],
  write: ['write_file', 'write'],
  patch: ['patch_file', 'edit', 'multiedit', 'apply_patch'],
};

export const CODER_VERBS = Object.keys(TOOLS_BY_VERB);

/** The further verbs of ChatCLI's own `@coder` tool, which only that agent calls. */
export const CHATCLI_VERBS = [
  'search',
  'tree',
  'test',
  'multipatch',
  'rollback',
  'clean',
  'git-status',
  'git-diff',
  'git-log',
  'git-changed',
  'git-branch',
];

const VERB_BY_TOOL = new Map(
  Object.entries(TOOLS_BY_VERB).flatMap(([verb, tools]) => tools.map((tool) => [tool, verb] as const)),
);

export const CODER_TOOLS = Object.values(TOOLS_BY_VERB).flatMap((tools) => tools.slice(0, 1));

/** Outside an agent, a call to `edit` or `bash` is to a case's own tool, or to none. */
export function coderVerb(toolName: string, byAgent: boolean): string | undefined {
  const name = toolName.toLowerCase();
  return byAgent || CODER_TOOLS.includes(name) ? VERB_BY_TOOL.get(name) : undefined;
}
