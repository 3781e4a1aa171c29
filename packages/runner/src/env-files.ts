import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { readText } from '@evalq/suite/read-file';
import { parse } from 'dotenv';

const LARGEST_BYTES = 1 << 20;

/** The environment wins over .env.local, and that over .env. An empty variable counts as not set. */
export function loadEnvFiles(env: NodeJS.ProcessEnv, cwd: string): void {
  for (const file of ['.env.local', '.env']) {
    const path = resolve(cwd, file);
    // Python's virtual environments are often directories of this name.
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    for (const [name, value] of Object.entries(parse(readText({ path, name: file }, LARGEST_BYTES)))) {
      env[name] ||= value;
    }
  }
  for (const name of Object.keys(env)) if (name.startsWith('EVALQ_') && env[name] === '') delete env[name];
}
