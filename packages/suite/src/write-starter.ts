import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, packageFile, UsageError } from '@evalq/core';
import { IGNORE_RULES, STARTER_CONFIG, STARTER_SUITE } from './starter-files.ts';

/** Writes what is missing of a first project, and gives those paths, relative to it. Never overwrites. */
export async function writeStarter(directory: string): Promise<string[]> {
  const root = resolve(directory);
  // ./suites would hide an ./evals that is already in use.
  const suites = existsSync(join(root, 'evals')) && !existsSync(join(root, 'suites')) ? 'evals' : 'suites';
  try {
    return [
      ...writeNew(root, join(suites, 'starter.yaml'), 'suite', STARTER_SUITE),
      ...(existsSync(join(root, 'evalq.yml')) ? [] : writeNew(root, 'evalq.yaml', 'config', STARTER_CONFIG)),
      ...appendIgnoreRules(root),
    ];
  } catch (error) {
    throw new UsageError(`cannot write into ${directory}: ${messageOf(error)}`);
  }
}

function writeNew(root: string, name: string, schema: string, content: string): string[] {
  const path = join(root, name);
  if (lstatSync(path, { throwIfNoEntry: false })) return [];
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `# yaml-language-server: $schema=${schemaLink(root, path, schema)}\n${content}`, {
    flag: 'wx',
  });
  return [name];
}

/** Relative where evalq is installed in the project, so that the link holds on every checkout. */
function schemaLink(root: string, from: string, schema: string): string {
  const name = `schemas/${schema}.schema.json`;
  const local = join(root, 'node_modules', 'evalq', name);
  const path = existsSync(local) ? local : packageFile(name);
  if (!path.startsWith(root + sep)) return pathToFileURL(path).href;
  return relative(dirname(from), path).replaceAll(sep, '/');
}

function appendIgnoreRules(root: string): string[] {
  const path = join(root, '.gitignore');
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const present = text.split('\n').map((line) => line.trim());
  const missing = IGNORE_RULES.filter((rule) => !present.includes(rule));
  if (missing.length === 0) return [];
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  appendFileSync(path, (text === '' || text.endsWith('\n') ? '' : newline) + missing.join(newline) + newline);
  return ['.gitignore'];
}
