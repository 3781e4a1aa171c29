import type { CannedTool, Case } from '@evalq/core';
import { patchFile, readFile, writeFile } from './file-tools.ts';
import { jailedRunCommand, runCommand } from './run-command.ts';
import type { Tool } from './tool.ts';

export function toolsOf({ mode, tools = [], allow_commands }: Case): Tool[] {
  const canned = tools.map(cannedTool);
  if (mode === 'chat') return canned;
  return [
    allow_commands ? jailedRunCommand(allow_commands) : runCommand,
    readFile,
    writeFile,
    patchFile,
    ...canned,
  ];
}

function cannedTool({ result, ...definition }: CannedTool): Tool {
  return { definition, run: async () => ({ text: result }) };
}
