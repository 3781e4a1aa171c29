// Calls graders written in JavaScript or TypeScript. The protocol is in README.md.
import { readSync } from 'node:fs';
import nodeModule from 'node:module';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import * as hooks from './typescript-hooks.mjs';

const REQUESTS = 3;

// Bound now, since a grader may replace it. One stream for both keeps what is printed ahead of the reply.
const write = process.stdout.write.bind(process.stdout);
process.stderr.write = write;
const { exit } = process;
process.on('beforeExit', () => console.log('The grader returned a promise that never settles.'));

/** Blocking reads, since Node cannot exit while one is pending on another thread. */
function* readRequests() {
  const chunk = Buffer.alloc(65_536);
  const decoder = new TextDecoder();
  let unfinished = '';
  for (let size = readSync(REQUESTS, chunk); size > 0; size = readSync(REQUESTS, chunk)) {
    const lines = decoder.decode(chunk.subarray(0, size), { stream: true }).split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines) yield JSON.parse(line);
  }
}

let hasHooks = false;

/** @param {string} path */
function load(path) {
  if (/\.m?ts$/.test(path) && !hasHooks) {
    const registerHooks = Reflect.get(nodeModule, 'registerHooks');
    if (registerHooks) registerHooks(hooks);
    else nodeModule.register('./typescript-hooks.mjs', import.meta.url);
    hasHooks = true;
  }
  return import(pathToFileURL(path).href);
}

/** @param {{ path: string, function?: string, trial?: unknown }} request */
async function call({ path, function: name, trial }) {
  const module = await load(path);
  // CommonJS exports are under `default`.
  const grader = (name ? [name] : ['default', 'grade'])
    .flatMap((key) => [module[key], module.default?.[key]])
    .find((value) => typeof value === 'function');
  if (!grader) throw new TypeError(`${basename(path)} has no function named ${name ?? 'default or grade'}`);
  return trial === undefined ? null : grader(trial);
}

/** @type {(key: string, value: unknown) => unknown} */
function refuseNaN(_, value) {
  if (typeof value !== 'number' || Number.isFinite(value)) return value;
  throw new TypeError(`the grader's result holds ${value}, which is not JSON`);
}

/** @param {unknown} error */
function describe(error) {
  const isOurs = (/** @type {string} */ line) => line.includes(import.meta.url) || /[( ]node:/.test(line);
  const lines = inspect(error).split('\n');
  return {
    error: error instanceof Error ? String(error) : inspect(error),
    trace: lines.filter((line) => !(/^\s+at /.test(line) && isOurs(line))).join('\n'),
  };
}

for (const request of readRequests()) {
  let reply;
  try {
    reply = JSON.stringify({ result: (await call(request)) ?? null }, refuseNaN);
  } catch (error) {
    // Node says where a module's syntax is wrong only if nothing catches the error.
    if (error instanceof SyntaxError && request.trial === undefined) throw error;
    reply = JSON.stringify(describe(error));
  }
  // A rejection that the grader left unhandled ends the host now, and not during the next trial.
  await setImmediate();
  await new Promise((resolve) => write(`\n${request.id} ${reply}\n`, resolve));
}
exit(0);
