import { test as base } from 'vitest';
import { Scene } from './scene.ts';

export { BUSYBOX, containersOf, docker, REDIS_IMAGE } from './docker.ts';
export { ROOT } from './scene.ts';
export { serve } from './serve.ts';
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

/** The model that `scene.scripted` serves by default. */
export const MODEL = ['--model', 'scripted/m'];

export const OUTPUTS = ['--out', 'r.json', '--markdown', 'r.md', '--junit', 'r.xml', '--html', 'r.html'];

/** A scripted reply that runs a shell line. */
export const runCommand = (command) => ({ calls: [{ name: 'run_command', args: { command } }] });

/** A script that answers only once the test calls `open`. */
export function gated(reply = 'ok') {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, script: () => opened.then(() => reply) };
}

/** The log line in which a worker or a collector gives its name and the address that it listens on. */
export const readyLine = ({ stderr }) => JSON.parse(/^.* is ready.*$/m.exec(stderr)[0]);

/** The names of the places that hold the text. */
export const holders = (places, text) => Object.keys(places).filter((name) => places[name].includes(text));

export function trialsOf(report) {
  return report.cases.flatMap(({ trials }) => trials);
}

export const RUN_ID = /\d{8}-\d{6}-[0-9a-f]{6}/;
