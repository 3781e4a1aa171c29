export type { Firing } from './fire-schedule.ts';
export type { Question } from './questions.ts';
export { type ResultsParcel, unpackResults } from './results-parcel.ts';
export { raisedCap } from './resume-run.ts';
export { type Collector, startCollector } from './start-collector.ts';
