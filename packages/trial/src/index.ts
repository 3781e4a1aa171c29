export { TrialProgress } from './progress.ts';
export { redactResult } from './redact-result.ts';
export { regradeTrial } from './regrade-trial.ts';
export { runTrial } from './run-trial.ts';
export type { StoredTrial, TargetFunction, TrialOutput, TrialServices } from './trial.ts';
export { truncateEvidence } from './truncate-evidence.ts';
