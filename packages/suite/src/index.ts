export { type Blobs, inMemory } from './blobs.ts';
export { filterCases } from './filter-cases.ts';
export { refuseTasks } from './harbor/refuse-tasks.ts';
export { loadSuites } from './load/load-suites.ts';
export { planRun } from './plan/plan-run.ts';
export { writeStarter } from './write-starter.ts';
