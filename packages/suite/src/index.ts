export { filterCases } from './filter-cases.ts';
export { type Config, loadConfig } from './load/load-config.ts';
export { type LoadedSuites, type LoadOptions, loadSuites, type Suite } from './load/load-suites.ts';
export { needsSandbox } from './needs-sandbox.ts';
export type { PlanOptions } from './plan/options.ts';
export { type PlannedRun, planRun } from './plan/plan-run.ts';
export { writeStarter } from './write-starter.ts';
