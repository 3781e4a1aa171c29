import { scriptsOf } from '@evalq/checks/scripts/script-spec';
import { type Submission, someOf, UsageError } from '@evalq/core';
import type { Context } from '../context.ts';

/** Refuses a run whose graders or targets are functions that this call was not given. */
export function requireFunctions({ manifest, lanes }: Submission, { functions }: Context): void {
  const graders = lanes
    .flatMap(({ cases }) => cases.flatMap((index) => scriptsOf(manifest.cases[index]?.checks ?? [])))
    .flatMap((spec) => (spec.code ? [] : (spec.function ?? [])));
  const targets = lanes
    .flatMap(({ target, gradesOnly }) => (gradesOnly ? [] : (manifest.targets[target] ?? [])))
    .flatMap(({ kind, name }) => (kind === 'function' ? name : []));
  for (const [option, names] of [['graders', graders] as const, ['targets', targets] as const]) {
    const missing = [...new Set(names)].filter((name) => !functions?.[option].has(name));
    if (missing.length === 0) continue;
    const instead = option === 'graders' ? ' For a grader in a file, give the script check a path.' : '';
    throw new UsageError(
      `This run needs the function ${someOf(missing)}, which only the library can supply, in the option ${option} of run() or resume().${instead}`,
    );
  }
}
