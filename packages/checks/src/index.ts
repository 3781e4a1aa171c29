export type * from './check.ts';
export { matchesTool } from './matches-tool.ts';
export { needsJudge, needsWorkspace } from './needs.ts';
