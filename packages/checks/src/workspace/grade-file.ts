import { quote } from '@evalq/core';
import { type CheckOutcome, fail } from '../outcome.ts';
import type { Workspace } from './workspace.ts';

const MAX_FILE_MIB = 16;

const UNREAD = {
  missing: 'does not exist',
  outside: 'leads out of the workspace through a link',
  other: 'is not a regular file',
  unreadable: 'cannot be read',
};

/** Grades a file's whole text, never a part: a pattern that ends in `\z` would match at the cut. */
export async function gradeFile(
  workspace: Workspace,
  path: string,
  grade: (text: string) => CheckOutcome,
): Promise<CheckOutcome> {
  const sandbox = await workspace.atRest();
  const read = await sandbox.read('workspace', path, MAX_FILE_MIB * 1024 * 1024);
  if (read.kind !== 'file') return fail(`${quote(path)} ${UNREAD[read.kind]}`);
  if (read.truncated)
    return fail(`${quote(path)} is over ${MAX_FILE_MIB} MiB; search it with a command check`);
  return grade(new TextDecoder().decode(read.content));
}
