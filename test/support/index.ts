import { test as base } from 'vitest';
import { Scene } from './scene.ts';

export { BUSYBOX, containersOf, docker } from './docker.ts';
export { ROOT } from './scene.ts';
export { until } from './until.ts';

/** Vitest's `test`, with a `scene` that is closed afterwards. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  scene: async ({}, use) => {
    const scene = new Scene();
    await use(scene);
    await scene.close();
  },
});

/** A suite of `count` chat cases, c1 and on, which ask "say ok <number>" and want "ok". */
export function chatSuite(count, defaults = {}) {
  const cases = Array.from({ length: count }, (_, index) => ({
    id: `c${index + 1}`,
    prompt: `say ok ${index + 1}`,
  }));
  return { name: 'chat', defaults: { checks: [{ contains: 'ok' }], ...defaults }, cases };
}

export function trialsOf(report) {
  return report.cases.flatMap(({ trials }) => trials);
}

export const RUN_ID = /\d{8}-\d{6}-[0-9a-f]{6}/;
