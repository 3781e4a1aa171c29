export { filterCases } from './filter-cases.ts';
export { loadSuites } from './load/load-suites.ts';
export { planRun } from './plan/plan-run.ts';
export { writeStarter } from './write-starter.ts';
