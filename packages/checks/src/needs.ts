import type { Check } from './check.ts';
import { kindOf } from './kinds.ts';
import { leavesOf } from './members.ts';
import { scriptsOf } from './scripts/script-spec.ts';

export function needsWorkspace(check: Check): boolean {
  return leavesOf(check).some(
    (leaf) => kindOf(leaf).needs === 'workspace' || scriptsOf([leaf])[0]?.workspace,
  );
}

export function needsJudge(check: Check): boolean {
  return leavesOf(check).some((leaf) => kindOf(leaf).needs === 'judge');
}
