export { TrialProgress } from './progress.ts';
export { regradeTrial } from './regrade-trial.ts';
export { redactResult } from './result/redact-result.ts';
export { truncateEvidence } from './result/truncate-evidence.ts';
export { runTrial } from './run-trial.ts';
export type { StoredTrial, TargetFunction, TrialOutput, TrialServices } from './trial.ts';
