import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '@evalq/core';
import { type NamedPath, onFile } from '../read-file.ts';

/** The files that the paths stand for, each once, in the order given. */
export function findSuiteFiles(paths: readonly string[], cwd: string): NamedPath[] {
  const files = new Map<string, NamedPath>();
  for (const name of (paths.length > 0 ? paths : [usualDirectory(cwd)]).flatMap((path) =>
    namesIn(path, cwd),
  )) {
    const path = resolve(cwd, name);
    const real = onFile(name, () => realpathSync(path));
    if (!files.has(real)) files.set(real, { path, name });
  }
  return [...files.values()];
}

function usualDirectory(cwd: string): string {
  const found = ['suites', 'evals'].find((name) => existsSync(resolve(cwd, name)));
  if (found) return found;
  throw new UsageError(
    'no suite is named, and there is no ./suites or ./evals; name one, or write a first one with `evalq init`',
  );
}

/** Not recursive, since fixtures hold YAML of their own. */
function namesIn(name: string, cwd: string): string[] {
  const path = resolve(cwd, name);
  if (!onFile(`the suite ${name}`, () => statSync(path)).isDirectory()) return [name];
  const files = onFile(name, () => readdirSync(path, { withFileTypes: true }))
    .filter((entry) => !entry.isDirectory() && /^(?!\.|evalq\.ya?ml$).*\.ya?ml$/i.test(entry.name))
    .map((entry) => join(name, entry.name));
  if (files.length === 0)
    throw new UsageError(`${name} has no *.yaml or *.yml file directly in it; name a suite file`);
  return files.sort();
}
