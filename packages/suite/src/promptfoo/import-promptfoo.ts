import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { messageOf, packageFile, printable, UsageError } from '@evalq/core';
import { stringify } from 'yaml';
import { usualDirectory } from '../load/find-suite-files.ts';
import { loadConfig } from '../load/load-config.ts';
import { loadSuites } from '../load/load-suites.ts';
import { convert } from './convert.ts';
import { uniqueName } from './unique-name.ts';

const HEADER = '# Imported from promptfoo:';

interface ImportOptions {
  cwd: string;
  /** The directory to write into. */
  out?: string;
  /** Replace the suite and the targets of an earlier import. */
  force?: boolean;
}

/** Writes a suite and targets for a promptfoo configuration. The paths that it gives are relative to `cwd`. */
export async function importPromptfoo(name: string, { cwd, out = '.', force = false }: ImportOptions) {
  const at = (path: string) => resolve(cwd, path);
  const has = (path: string) => lstatSync(at(path), { throwIfNoEntry: false }) !== undefined;
  if (has(out) && !existsSync(`${at(out)}/.`)) throw new UsageError(`--out ${out} is not a directory`);
  const suites = join(out, usualDirectory(at(out)) ?? 'suites');
  const { suite, config, graders, notes } = await convert({ path: at(name), name }, at(suites));

  const stem = uniqueName(
    parse(name).name.replace(/^promptfooconfig\W*/, '') || 'promptfoo',
    new Set(['evalq']),
  );
  const header = `${HEADER} ${JSON.stringify(basename(name))}\n`;
  const usual = join(out, 'evalq.yaml');
  // An evalq.yaml of the user's, or of another import, stays as it is even with --force.
  const isTaken = has(join(out, 'evalq.yml')) || (has(usual) && !readOrEmpty(at(usual)).startsWith(header));
  const paths = {
    suite: join(suites, `${stem}.yaml`),
    config: isTaken ? join(out, `evalq.${stem}.yaml`) : usual,
  };
  const toYaml = (data: object) => stringify(data, { lineWidth: 0, aliasDuplicateObjects: false });
  const lost = notes.list('lost');
  // A lost prompt, provider or file of tests would leave no other trace in the suite.
  const losses = lost
    .map((line) => `# Not carried over: ${printable(line).replaceAll('\n', ' ')}\n`)
    .join('');
  const files = new Map([
    [paths.suite, header + losses + toYaml(suite)],
    [paths.config, header + toYaml(config)],
  ]);
  for (const grader of graders)
    files.set(join(suites, grader), readFileSync(packageFile('hosts/promptfoo-assertions.mjs'), 'utf8'));

  const changed = [...files].filter(([path, content]) => !has(path) || readOrEmpty(at(path)) !== content);
  const inTheWay = changed.map(([path]) => path).filter(has);
  if (inTheWay.some((path) => at(path) === at(name)))
    throw new UsageError(`the import would replace ${name} itself; name another directory with --out`);
  if (inTheWay.length > 0 && !force) {
    throw new UsageError(
      `the import would replace ${inTheWay.join(' and ')}, so nothing was written; pass --force, or name another directory with --out`,
    );
  }
  try {
    for (const [path, content] of changed) {
      mkdirSync(dirname(at(path)), { recursive: true });
      // Removed first, so that nothing is written through a link.
      if (force) rmSync(at(path), { force: true });
      writeFileSync(at(path), content, { flag: 'wx' });
    }
  } catch (error) {
    throw new UsageError(`cannot write into ${out}: ${messageOf(error)}`);
  }

  const { cases, targets } = await readBack(paths, cwd);
  return {
    ...paths,
    files: [...files.keys()],
    cases: cases.length,
    skipped: cases.filter(({ skip }) => skip !== undefined).length,
    targets,
    lost,
    changed: notes.list('changed'),
  };
}

async function readBack(paths: { suite: string; config: string }, cwd: string) {
  try {
    const { suites } = await loadSuites([paths.suite], cwd);
    const { targets } = await loadConfig(paths.config, cwd);
    return { cases: suites.flatMap(({ cases }) => cases), targets: Object.keys(targets) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(
      `${paths.suite} and ${paths.config} are written, but need mending: ${error.message}`,
    );
  }
}

/** Empty for a directory or a broken link. */
function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
