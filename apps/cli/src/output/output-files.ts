import { accessSync, constants, mkdirSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { messageOf, UsageError } from '@evalq/core';
import type { OutputFlags } from '../flags/types.ts';

export const FILE_FLAGS = ['out', 'markdown', 'junit', 'html'] as const;

/** Refuses, before anything is spent, an output that could not be written. Makes missing directories. */
export function prepareOutputs(flags: OutputFlags): void {
  const taken = new Map<string, string>();
  for (const flag of FILE_FLAGS) {
    const path = flags[flag];
    if (path === undefined) continue;
    const other = taken.get(resolve(path));
    if (other) throw new UsageError(`--${other} and --${flag} both name ${path}. Give each its own file.`);
    taken.set(resolve(path), flag);
    try {
      mkdirSync(dirname(path), { recursive: true });
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory() || path.endsWith('/')) throw new Error('it is a directory');
      accessSync(stats ? path : dirname(path), constants.W_OK);
    } catch (error) {
      throw new UsageError(`--${flag} ${path} cannot be written: ${messageOf(error)}. Name another file.`);
    }
  }
}

export async function writeOutput(path: string, content: string | Iterable<string>): Promise<void> {
  await writeFile(path, content).catch((error) => {
    throw new Error(`cannot write ${path}: ${messageOf(error)}`);
  });
}
