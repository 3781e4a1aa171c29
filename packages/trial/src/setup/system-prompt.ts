import { posix } from 'node:path';
import { globMatcher } from '@evalq/checks/workspace/find-entries';
import type { Case, Target } from '@evalq/core';
import { clip, TrialFault } from '@evalq/core';
import type { Sandbox } from '@evalq/sandbox';

const MAX_BYTES = 1024 * 1024;
const MAX_SKILL_CHARS = 2000;

export function joinPrompts(...parts: (string | undefined)[]): string | undefined {
  return parts.filter(Boolean).join('\n\n') || undefined;
}

/** The target's system prompt, then the case's. */
export async function systemPrompt(
  { system, skills }: Case,
  target: Target,
  sandbox: Sandbox | undefined,
): Promise<string | undefined> {
  const offered = skills && sandbox && (await describeSkills(sandbox, skills));
  if (typeof system !== 'object') return joinPrompts(target.system, system, offered);
  if (!sandbox) throw new TrialFault('harness', 'system.files needs a sandbox, and this trial has none');
  return joinPrompts(
    target.system,
    ...(await readFiles(sandbox, await findFiles(sandbox, system.files))),
    offered,
  );
}

/** Each skill's path, and the front matter that says what it is for. */
async function describeSkills(sandbox: Sandbox, directory: string): Promise<string | undefined> {
  const { files } = await sandbox.artifacts([posix.join(directory, '*/SKILL.md')]);
  const skills = files.map(({ path, content }) => {
    const frontMatter = /^---\r?\n(.*?)\r?\n---/s.exec(new TextDecoder().decode(content))?.[1] ?? '';
    return `${posix.resolve(sandbox.paths.workspace, path)}\n${clip(frontMatter, MAX_SKILL_CHARS)}`.trimEnd();
  });
  const intro = 'These skills are installed. When one fits your task, read its file and follow it.';
  return skills.length > 0 ? joinPrompts(intro, ...skills) : undefined;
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
