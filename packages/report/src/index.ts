// Nothing here loads zod. Reading a report does: see '@evalq/report/parse-report' and '@evalq/report/schema'.
export { applyGate, compareReports } from './apply-gate.ts';
export { buildReport } from './build-report.ts';
export { checkGate } from './check-gate.ts';
export { RecordSet } from './record-set.ts';
export { renderComparison, renderTerminal } from './render/terminal.ts';
export type { CaseReport, GatedReport, Report, TargetReport, TrialReport } from './report.ts';
