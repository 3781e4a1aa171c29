import { matchesTool } from '@evalq/checks';
import { coderVerb } from '@evalq/checks/tools/coder-verbs';
import { namedTools } from '@evalq/checks/tools/named-tools';
import type { Case } from '@evalq/core';
import { suggestPattern, toolSourceOf } from '../load/tool-names.ts';

export interface AbsentTool {
  name: string;
  advice: string;
  /** Neither evalq, a preset nor the case's history has heard of it, so it is probably misspelt. */
  isUnknown: boolean;
}

/** The tools that a case's checks name and that it does not offer to a model. */
export function absentTools({ checks, mode, tools, mcp, history = [] }: Case): AbsentTool[] {
  return checks.flatMap(namedTools).flatMap(({ name, isAnchor }) => {
    const source = toolSourceOf(name, { tools, mcp, mode });
    if (source === 'own' || source === 'mcp' || (source === 'workspace' && mode === 'coder')) return [];
    const isGiven = history.some(
      (entry) => 'tool' in entry && matchesTool(name, { name: entry.tool, args: entry.args }),
    );
    if (isGiven && isAnchor) return [];

    const known = (advice: string) => ({ name, advice, isUnknown: false });
    if (source === 'workspace') return known('set mode: coder');
    if (source === 'chatcli') return known('only ChatCLI has it');
    if (isGiven) return known('it is only in the history, so add it to tools');
    const verb = coderVerb(name, true);
    if (verb) return known(`"@coder ${verb}" matches it for agents and models alike`);
    return { name, advice: suggestPattern(name, tools), isUnknown: true };
  });
}
