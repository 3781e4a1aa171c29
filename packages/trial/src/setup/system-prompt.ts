import { globMatcher } from '@evalq/checks/workspace/find-entries';
import type { Case, Target } from '@evalq/core';
import { TrialFault } from '@evalq/core';
import type { Sandbox } from '@evalq/sandbox';

const MAX_BYTES = 1024 * 1024;

export function joinPrompts(...parts: (string | undefined)[]): string | undefined {
  return parts.filter(Boolean).join('\n\n') || undefined;
}

/** The target's system prompt, then the case's. */
export async function systemPrompt(
  { system }: Case,
  target: Target,
  sandbox: Sandbox | undefined,
): Promise<string | undefined> {
  if (typeof system !== 'object') return joinPrompts(target.system, system);
  if (!sandbox) throw new TrialFault('harness', 'system.files needs a sandbox, and this trial has none');
  return joinPrompts(target.system, ...(await readFiles(sandbox, await findFiles(sandbox, system.files))));
}

async function findFiles(sandbox: Sandbox, globs: readonly string[]): Promise<string[]> {
  const paths = (await sandbox.list()).filter(({ type }) => type !== 'directory').map(({ path }) => path);
  const found = new Set<string>();
  for (const glob of globs) {
    const matches = paths.filter(await globMatcher(glob));
    if (matches.length === 0)
      throw new TrialFault('setup', `system.files: "${glob}" matches no file in the workspace after setup`);
    for (const path of matches) found.add(path);
  }
  return [...found].sort();
}

async function readFiles(sandbox: Sandbox, paths: readonly string[]): Promise<string[]> {
  const texts: string[] = [];
  let room = MAX_BYTES;
  for (const path of paths) {
    const file = await sandbox.read('workspace', path, MAX_BYTES);
    if (file.kind !== 'file') {
      throw new TrialFault('setup', `system.files: ${path} is not a readable file inside the workspace`);
    }
    room -= file.content.length;
    if (file.truncated || room < 0) {
      throw new TrialFault('setup', `system.files: more than 1 MiB by ${path}; narrow the globs`);
    }
    texts.push(new TextDecoder().decode(file.content).trimEnd());
  }
  return texts;
}
