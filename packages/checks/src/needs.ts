import type { Check } from './check.ts';
import { leavesOf } from './members.ts';

export function needsWorkspace(check: Check): boolean {
  return leavesOf(check).some(({ kind }) => kind === 'command' || kind.startsWith('file_'));
}

export function needsJudge(check: Check): boolean {
  return leavesOf(check).some(({ kind }) => kind === 'judge');
}
