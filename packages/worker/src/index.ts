export { capabilitiesOf } from './capabilities-of.ts';
export { startWorker, type Worker, type WorkerSettings } from './start-worker.ts';
