export type { CollectorRequest } from './handle-request.ts';
export type { PrunedFleet } from './prune-runs.ts';
export type { ResultsPayload } from './results-payload.ts';
export { raisedCap } from './resume-run.ts';
export type { BaselineRun, Firing } from './schedules.ts';
export { type Collector, startCollector } from './start-collector.ts';
