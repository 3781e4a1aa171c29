// Nothing here loads zod. Reading a report does: see '@evalq/report/parse-report' and '@evalq/report/schema'.
export { applyGate, compareReports } from './apply-gate.ts';
export { buildReport } from './build-report.ts';
export { checkGate } from './check-gate.ts';
export { type HistoryEntry, historyEntry } from './history.ts';
export { renderHistoryHtml } from './page/history-page.ts';
export { renderHtml } from './page/report-page.ts';
export { type Proof, proveCases } from './prove-cases.ts';
export { RecordSet } from './record-set.ts';
export { renderCase } from './render/case.ts';
export { renderHistory } from './render/history.ts';
export { renderJunit } from './render/junit.ts';
export { renderMarkdown } from './render/markdown.ts';
export { renderProof } from './render/proof.ts';
export { renderComparison, renderTerminal } from './render/terminal.ts';
export type { CaseReport, GatedReport, Report, TargetReport, TrialReport } from './report.ts';
