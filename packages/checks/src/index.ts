export type * from './check.ts';
export { gradeChecks } from './grade-checks.ts';
export { judgeRequest } from './judge-request.ts';
export { matchesTool } from './matches-tool.ts';
export { needsWorkspace } from './needs.ts';
export { surveyPrograms } from './survey-programs.ts';
export { viewOf } from './view-of.ts';
