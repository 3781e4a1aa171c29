import { CHATCLI_VERBS, CODER_TOOLS, CODER_VERBS } from '@evalq/checks/tools/coder-verbs';
import type { Case } from '@evalq/core';
import { suggest } from '../nearest.ts';

/** ChatCLI has these beside `@coder`, and enforces a policy on them itself. */
const CHATCLI_TOOLS = ['@websearch', '@webfetch'];

/**
 * Whose tools a pattern can match: the workspace's, the case's own, or only ChatCLI's. An MCP server's tools are
 * known only once it runs, so in a case that has one, any other name may be one of them.
 */
export function toolSourceOf(
  pattern: string,
  { tools: ownTools = [], mcp = {}, mode }: Partial<Pick<Case, 'tools' | 'mcp' | 'mode'>>,
): 'workspace' | 'own' | 'mcp' | 'chatcli' | undefined {
  const [name = '', verb] = pattern.trim().toLowerCase().split(/\s+/);
  if (ownTools.some((tool) => tool.name.toLowerCase() === name.replaceAll('.', '_'))) return 'own';
  const isWorkspaceTool = mode === 'coder' && CODER_TOOLS.includes(name);
  if (Object.keys(mcp).length > 0 && !name.startsWith('@') && !isWorkspaceTool) return 'mcp';
  if (CODER_TOOLS.includes(name)) return 'workspace';
  if (name !== '@coder') return CHATCLI_TOOLS.includes(name) ? 'chatcli' : undefined;
  if (verb === undefined || CODER_VERBS.includes(verb)) return 'workspace';
  return CHATCLI_VERBS.includes(verb) ? 'chatcli' : undefined;
}

export function suggestPattern(pattern: string, ownTools: readonly { name: string }[] = []): string {
  const words = pattern.trim().split(/\s+/);
  const known = [
    '@coder',
    ...CODER_VERBS.map((verb) => `@coder ${verb}`),
    ...CODER_TOOLS,
    ...ownTools.map(({ name }) => name),
  ];
  return suggest(words.slice(0, pattern.includes('@') ? 2 : 1).join(' '), known);
}
