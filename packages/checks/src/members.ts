import type { Check } from '@evalq/core';

/** The checks inside an `all` or an `any`; undefined for every other kind. */
export function membersOf(check: Check): Check[] | undefined {
  return check.kind === 'all' || check.kind === 'any' ? (check.spec as Check[]) : undefined;
}

/** The checks that are no group, at any depth, in the order written. */
export function leavesOf(check: Check): Check[] {
  return membersOf(check)?.flatMap(leavesOf) ?? [check];
}

export function specsOf<Spec>(check: Check, kind: string): Spec[] {
  return leavesOf(check).flatMap((leaf) => (leaf.kind === kind ? [leaf.spec as Spec] : []));
}

/** The shell lines that these checks run in the sandbox. */
export function commandsOf(checks: readonly Check[]): string[] {
  return checks.flatMap((check) => [
    ...['command', 'reward', 'tests'].flatMap((kind) =>
      specsOf<{ run: string }>(check, kind).map(({ run }) => run),
    ),
    ...specsOf<{ path: string; workspace?: boolean; image?: unknown }>(check, 'script')
      .filter(({ workspace, image }) => workspace && !image)
      .map(({ path }) => interpreterOf(path)),
  ]);
}

export function interpreterOf(graderPath: string): 'python3' | 'node' {
  return graderPath.endsWith('.py') ? 'python3' : 'node';
}
