import { posix } from 'node:path';
import { TrialFault } from '@evalq/core';

export function isAbsolute(directory: string): directory is `/${string}` {
  return directory.startsWith('/');
}

export function isInside(root: string, absolute: string): boolean {
  return absolute === root || absolute.startsWith(root === '/' ? root : `${root}/`);
}

/** Not normalised: where `link/..` leads depends on the link. */
export function absoluteIn(root: string, path: string): string {
  return path.startsWith('/') ? path : `${root}/${path}`;
}

/** The directories from `root` down to a file that the harness places, and the file itself. */
export function stepsTo(root: string, path: string): { parents: string[]; file: string } {
  const file = posix.resolve(root, path);
  if (file === root || !isInside(root, file) || path.includes('\0'))
    throw new TrialFault('setup', `${JSON.stringify(path)} is not a file's path inside ${root}`);
  const parents: string[] = [];
  for (let parent = posix.dirname(file); parent !== root; parent = posix.dirname(parent))
    parents.unshift(parent);
  return { parents, file };
}
