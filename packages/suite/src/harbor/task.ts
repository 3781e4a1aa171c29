import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { UsageError } from '@evalq/core';
import type { z } from 'zod';
import { LIMITS } from '../limits.ts';
import type { BlobStore } from '../pack/blobs.ts';
import { onFile, readText } from '../read-file.ts';

/** What the tasks of one load share. */
export interface TaskContext {
  store: BlobStore;
  /** From `--env`. The host's own variables are never read, since a manifest is stored and shared. */
  env: Record<string, string>;
  /** From `--network none`. */
  offline: boolean;
}

function isWithin(directory: string, path: string): boolean {
  const way = relative(directory, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** A task's directory, and all that was found in it which evalq cannot honour. Paths are relative to it. */
export class Task {
  readonly refusals = new Set<string>();
  readonly warnings = new Set<string>();
  readonly root: string;

  constructor(
    directory: string,
    readonly context: TaskContext,
  ) {
    this.root = onFile(directory, () => realpathSync(directory));
  }

  refuse(key: string, reason: string): void {
    this.refusals.add(`${key}: ${reason}`);
  }

  has(path: string): boolean {
    return existsSync(resolve(this.root, path));
  }

  isDirectory(path: string): boolean {
    return this.has(path) && statSync(resolve(this.root, path)).isDirectory();
  }

  /** The real path. A task is someone else's work, so it may not name any other file of this machine. */
  locate(path: string): string {
    const real = onFile(path, () => realpathSync(resolve(this.root, path)));
    if (!isWithin(this.root, real)) throw new UsageError(`${path} leads outside the task's directory`);
    return real;
  }

  read(path: string): string {
    return readText({ path: this.locate(path), name: path }, LIMITS.yamlBytes);
  }

  /** Notes a step's refusal in place of throwing it, so that the task's other parts are looked at too. */
  async attempt<T>(step: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.refusals.add(error.message);
      return undefined;
    }
  }

  /** Undefined where a key of the file was refused. */
  parse<T>(file: string, schema: z.ZodType<T>, data: unknown): T | undefined {
    const { data: parsed, error } = schema.safeParse(data);
    for (const issue of error?.issues ?? []) {
      const at = (...more: string[]) => `${file}: ${[...issue.path, ...more].join('.')}`.replace(/: $/, '');
      if (issue.code !== 'unrecognized_keys') this.refuse(at(), issue.message);
      else for (const key of issue.keys) this.refuse(at(key), 'evalq does not support this key');
    }
    return parsed;
  }
}
