export { firstRequests, mostRequests } from './expected-requests.ts';
export { redactResult } from './redact-result.ts';
export { runTrial } from './run-trial.ts';
export type { StoredTrial, TrialInput, TrialOutput, TrialServices } from './trial.ts';
