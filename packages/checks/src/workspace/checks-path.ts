import type { Sandbox } from '@evalq/sandbox';

// A case or an image may put a directory that the candidate can write at the front of PATH. Checks search such
// directories last, so that a `python3` left there does not stand in for the image's.

export function writableRoots({ paths }: Sandbox): string[] {
  return [paths.workspace, paths.home, '/tmp', '/var/tmp', '/run/lock', '/dev/shm'];
}

/** A relative path counts, since it is resolved in the workspace. */
export function isWritable(sandbox: Sandbox, path: string): boolean {
  return !path.startsWith('/') || writableRoots(sandbox).some((root) => `${path}/`.startsWith(`${root}/`));
}

/** Shell text that reorders PATH, given the writable roots as its arguments. */
export const DEMOTE_WRITABLE = `
evalq_rest=$PATH: evalq_first= evalq_last=
while [ -n "$evalq_rest" ]; do
  evalq_entry=\${evalq_rest%%:*} evalq_rest=\${evalq_rest#*:} evalq_safe=false
  case $evalq_entry in /*) evalq_safe=true ;; esac
  for evalq_root do case $evalq_entry/ in "$evalq_root"/*) evalq_safe=false ;; esac; done
  if $evalq_safe; then evalq_first=$evalq_first:$evalq_entry; else evalq_last=$evalq_last:$evalq_entry; fi
done
PATH=$evalq_first$evalq_last
PATH=\${PATH#:}`;
