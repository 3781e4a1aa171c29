export { abilitiesOf } from './abilities-of.ts';
export { startWorker, type Worker, type WorkerSettings } from './start-worker.ts';
