import { namedTools } from '@evalq/checks/tools/named-tools';
import { type Case, someOf, type Target, TrialFault } from '@evalq/core';
import type { Tool } from '../tools/tool.ts';

/** The longest name that every provider takes. */
const MAX_NAME_CHARS = 64;

/**
 * What the loader does for other tools, and cannot for a server's until it runs. A misspelt name would leave a
 * policy without effect, or let `tool_not_called` pass whatever happened.
 */
export function checkToolNames(tools: readonly Tool[], testCase: Case, target: Target): void {
  const owners = new Map<string, string>();
  for (const {
    definition: { name },
    server,
  } of tools) {
    const owner = server ? `the MCP server ${server}` : 'the case';
    const remedy = "leave it out with its server's tools: list";
    const other = owners.get(name);
    if (other)
      throw new TrialFault('setup', `${other} and ${owner} both have a tool named ${name}; ${remedy}`);
    if (name.length > MAX_NAME_CHARS)
      throw new TrialFault(
        'setup',
        `${owner} has a tool whose name is over ${MAX_NAME_CHARS} characters, ${name}; ${remedy}`,
      );
    owners.set(name, owner);
  }

  const { policy = [], checks, simulated_user: user, history = [], solution } = testCase;
  // An agent has tools of its own, which checks can name, and a policy if the agent enforces it.
  const agent = target.kind === 'agent' ? target.agent : undefined;
  const given = history.flatMap((entry) => ('tool' in entry ? entry.tool : []));
  const named = {
    'the policy': agent?.policy_env ? [] : policy.map(({ pattern }) => pattern.trim().split(/\s/)[0] ?? ''),
    'a check': agent
      ? []
      : checks
          .flatMap(namedTools)
          .flatMap(({ name, isAnchor }) => (isAnchor && given.includes(name) ? [] : name)),
    stop_on_tool: user?.stop_on_tool ?? [],
    'the solution': target.kind === 'solution' ? (solution?.steps.map(({ tool }) => tool) ?? []) : [],
  };
  const known = new Set([...owners.keys()].map(plainName));
  for (const [where, names] of Object.entries(named)) {
    const absent = names.find((name) => !name.startsWith('@') && !known.has(plainName(name)));
    if (absent === undefined) continue;
    throw new TrialFault(
      'setup',
      `${where} names the tool ${absent}, which is not among this trial's: ${someOf([...owners.keys()], 50)}`,
    );
  }
}

export function plainName(name: string): string {
  return name.toLowerCase().replaceAll('.', '_');
}
