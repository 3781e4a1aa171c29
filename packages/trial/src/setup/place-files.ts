import { posix } from 'node:path';
import type { Case } from '@evalq/core';
import { type Directory, pathsInTar, type ReadBlob, type Sandbox } from '@evalq/sandbox';

/** A path is relative to the workspace, or absolute. */
export async function placeFiles(
  sandbox: Sandbox,
  contents: Record<string, string> = {},
  modes: Record<string, number> = {},
): Promise<void> {
  const files = Object.entries(contents).map(([path, content]) => ({
    path,
    content,
    mode: Object.hasOwn(modes, path) ? modes[path] : undefined,
  }));
  for (const directory of ['workspace', '/'] as const) {
    const within = files.filter(({ path }) => posix.isAbsolute(path) === (directory === '/'));
    if (within.length > 0) await sandbox.place(directory, within);
  }
}

export async function placeGradeFiles(sandbox: Sandbox, testCase: Case, readBlob: ReadBlob): Promise<void> {
  for (const { blob, directory = 'workspace' } of testCase.grade_archives ?? []) {
    const tar = await readBlob(blob);
    // Placing removes the links and locked directories that the candidate left in the way. Unpacking would not.
    const placeholders = (await pathsInTar(tar)).map((path) => ({ path, content: '' }));
    await sandbox.place(directory as Directory, placeholders);
    await sandbox.unpack(directory as Directory, tar);
  }
  await placeFiles(sandbox, testCase.grade_files, testCase.grade_modes);
}
