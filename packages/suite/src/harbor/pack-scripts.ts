import { posix } from 'node:path';
import { UsageError } from '@evalq/core';
import ignore, { type Ignore } from 'ignore';
import { listDirectory, type TarEntry } from '../pack/tar.ts';
import type { Task } from './task.ts';

const IGNORE_FILE = '.harborignore';

/** Packs tests/ or solution/. Its `script` is made executable and given LF, which a checkout on Windows loses. */
export function packScripts(task: Task, directory: string, script: string): Promise<string> {
  const root = { path: task.locate(directory), name: directory };
  return task.context.store.entries(JSON.stringify(['scripts', root.path]), async () => {
    const ignores = ignoreRules(task, directory);
    if (ignores(script)) throw new UsageError(`${directory}/${IGNORE_FILE} leaves out ${script}`);
    return listDirectory(root, { ignores, mayKeepBelow: () => false }).map((entry): TarEntry => {
      const path = posix.join(directory, entry.name);
      if (entry.type === 'symlink' && !staysIn(entry))
        throw new UsageError(`${path} is a link out of ${directory}/; put a copy there`);
      if (entry.name !== script || entry.type !== 'file') return entry;
      const read = () => Buffer.from(entry.read().toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
      return { ...entry, mode: 0o755, read };
    });
  });
}

/** An absolute link is one to a file of the container. */
function staysIn({ name, linkname }: { name: string; linkname: string }): boolean {
  return posix.isAbsolute(linkname) || !/^\.\.(\/|$)/.test(posix.join(posix.dirname(name), linkname));
}

/** As with .gitignore, a file's rules hold below its directory, and the nearest rule wins. */
function ignoreRules(task: Task, directory: string): (name: string) => boolean {
  const known = new Map<string, Ignore | false>();
  const rulesIn = (parent: string) => {
    const path = posix.join(directory, parent, IGNORE_FILE);
    const rules = known.get(parent) ?? (task.has(path) && ignore({ ignorecase: false }).add(task.read(path)));
    known.set(parent, rules);
    return rules;
  };
  return (name) => {
    const parts = name.split('/');
    if (parts.at(-1) === IGNORE_FILE) return true;
    for (let depth = parts.length - 1; depth >= 0; depth--) {
      const rules = rulesIn(parts.slice(0, depth).join('/'));
      if (!rules) continue;
      const slash = task.isDirectory(posix.join(directory, name)) ? '/' : '';
      const { ignored, unignored } = rules.test(parts.slice(depth).join('/') + slash);
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}
