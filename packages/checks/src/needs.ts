import type { Check } from './check.ts';
import { kindOf } from './kinds.ts';
import { leavesOf } from './members.ts';

export function needsWorkspace(check: Check): boolean {
  return leavesOf(check).some((leaf) => kindOf(leaf).needs === 'workspace');
}

export function needsJudge(check: Check): boolean {
  return leavesOf(check).some((leaf) => kindOf(leaf).needs === 'judge');
}
