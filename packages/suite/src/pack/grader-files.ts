import { lstatSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, parse } from 'node:path';
import { formatCount, UsageError } from '@evalq/core';
import { formatBytes, LIMITS } from '../limits.ts';
import { type NamedPath, onFile, readFile } from '../read-file.ts';

const SOURCE = /\.(py|[cm]?js|m?ts)$/;
/** Dotfiles, `.env` among them, and the usual names of keys and credentials. */
const SECRET =
  /^\.|\.(env|pem|key|p12|pfx|jks|tfvars)$|^id_(rsa|dsa|ecdsa|ed25519)|^(credentials|secrets?)(\.|$)/i;
const GENERATED = /^(__pycache__|node_modules|venv)$/;

/**
 * The grader, with the `listed` files and directories, or else with the neighbours that its code names. A whole
 * directory would not do: every report written there would change the grader's fingerprint.
 */
export function graderFiles(
  grader: NamedPath,
  listed: readonly NamedPath[] | undefined,
): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  let bytes = 0;

  function add({ path, name }: NamedPath): void {
    if (files.has(path)) return;
    const stats = onFile(name, () => statSync(path));
    if (stats.isDirectory()) {
      for (const child of childrenOf({ path, name })) add(child);
      return;
    }
    bytes += stats.size;
    if (bytes > LIMITS.graderBytes || files.size === LIMITS.graderFiles) {
      throw new UsageError(
        `with ${name}, the files of ${grader.name} are over the limit of ${formatBytes(LIMITS.graderBytes)} or ${formatCount(LIMITS.graderFiles)} files; ` +
          'list those that it needs under files, or put them in an image',
      );
    }
    files.set(path, readFile({ path, name }, LIMITS.graderBytes).bytes);
  }

  if (!onFile(grader.name, () => statSync(grader.path)).isFile())
    throw new UsageError(`${grader.name} is not a file`);
  add(grader);
  for (const entry of listed ?? []) {
    if (SECRET.test(basename(entry.path)))
      throw new UsageError(
        `${entry.name} may hold a secret, so it cannot go with a grader; rename or remove it`,
      );
    add(entry);
  }
  if (listed) return files;

  const neighbours = childrenOf({ path: dirname(grader.path), name: dirname(grader.name) });
  // The loop also visits the files that it adds.
  for (const [path, content] of files) {
    if (!SOURCE.test(path)) continue;
    const isNamed = namedBy(content.toString(), path.endsWith('.py'));
    for (const neighbour of neighbours) if (isNamed(basename(neighbour.path))) add(neighbour);
  }
  return files;
}

/** Links are left out, since one could lead to a secret. */
function childrenOf({ path, name }: NamedPath): NamedPath[] {
  return onFile(name, () => readdirSync(path))
    .filter((child) => !SECRET.test(child) && !GENERATED.test(child))
    .map((child) => ({ path: join(path, child), name: join(name, child) }))
    .filter((child) => {
      const stats = lstatSync(child.path, { throwIfNoEntry: false });
      return stats?.isFile() || stats?.isDirectory();
    });
}

/** Whether this code imports a name, has it in a string, or has a pattern such as `*.txt` that fits it. */
function namedBy(source: string, isPython: boolean): (name: string) => boolean {
  const code = source.replace(/(\[|\.get\()\s*(['"])\w+\2(?=\s*\]|[^[\n]*\))|(['"])\w+\3\s*:/g, '');
  const all = (pattern: RegExp) => [...code.matchAll(pattern)].map((match) => match[1] ?? '');
  const inStrings = new Set(all(/(?<=['"`/])([^'"`/\n]+)(?=['"`/])/g));
  const extensions = new Set(all(/[*}](\.\w+)['"`]/g));
  const modules = new Set(
    isPython
      ? [
          ...all(/^\W*from +\.?(\w+)/gm),
          ...all(/(?:^\W*|; *|from +\.+ +)import +([^#;\n]+)/gm).flatMap((line) => line.split(/\W+/)),
        ]
      : all(/['"`]\.\.?\/([^'"`/\n]+)/g).map((name) => name.replace(SOURCE, '')),
  );
  const moduleEnding = isPython ? /^(\.py)?$/ : /^(\.[cm]?js|\.m?ts|\.json)?$/;
  return (name) =>
    inStrings.has(name) ||
    extensions.has(extname(name)) ||
    (modules.has(parse(name).name) && moduleEnding.test(extname(name)));
}
