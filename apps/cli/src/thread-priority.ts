import { readdirSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';

const NICER_BY = 10;
const NICEST = 19;

/**
 * For its first thousands of trials, V8 spends a third of a worker's CPU on compiling in the background. This lets
 * the main thread, which every trial waits for, go first. Only Linux gives each thread a priority of its own.
 */
export function favourMainThread(): void {
  try {
    const priority = Math.min(getPriority() + NICER_BY, NICEST);
    for (const thread of readdirSync('/proc/self/task').map(Number))
      if (thread !== process.pid) setPriority(thread, priority);
  } catch {
    // Only some speed is lost.
  }
}
