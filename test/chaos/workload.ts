import { BUSYBOX } from '../support/docker.ts';

export const APIS = ['openai-chat', 'anthropic'];

/** Input is nearly free and every reply is as long, so that what a run needs is known beforehand. */
export const PRICES = { input: 0.001, output: 10 };
const OUTPUT_TOKENS = 200;

/** With the share of requests that meets each. */
export const REPLY_FAULTS = {
  'reply 429': [0.02, { status: 429, headers: { 'retry-after-ms': '50' } }],
  'reply 500': [0.02, { status: 500 }],
  'reply cut': [0.01, { text: 'done', fault: 'cut' }],
  'reply hung': [0.01, { text: 'done', fault: 'hang' }],
};

/** With no fault, every trial passes. The cases that run in containers are spread evenly. */
export function suiteOf({ trials, containers, timeout }) {
  const coder = {
    ...{ prompt: 'copy', mode: 'coder', image: BUSYBOX, files: { 'in.txt': 'payload' } },
    checks: [
      { file_contains: { path: 'out.txt', text: 'payload' } },
      { command: { run: 'sleep 0.2; cmp in.txt out.txt' } },
    ],
  };
  const codersBefore = (index) => Math.floor((index * containers) / trials);
  const cases = Array.from({ length: trials / APIS.length }, (_, index) => ({
    id: `c${index}`,
    ...(codersBefore(index + 1) > codersBefore(index) ? coder : { prompt: 'chat' }),
  }));
  return { defaults: { max_output_tokens: 256, timeout, checks: [{ contains: 'done' }] }, cases };
}

/** What the run costs with no fault, in USD. A trial in a container makes two requests. */
export function costOf({ trials, containers }) {
  return ((trials + containers) * OUTPUT_TOKENS * PRICES.output) / 1e6;
}

/** The providers' script. Each fault also has one early request of its own, so that a short run meets them all. */
export function faultyScript(random, count) {
  const faults = Object.entries(REPLY_FAULTS);
  const usage = { output: OUTPUT_TOKENS };
  return ({ prompt, turn, index }) => {
    let draw = random();
    for (const [place, [name, [share, reply]]] of faults.entries()) {
      draw -= share;
      if (draw >= 0 && index !== 5 * place + 3) continue;
      count(name);
      return reply.status ? reply : { ...reply, usage };
    }
    const copy = { calls: [{ name: 'run_command', args: { command: 'sleep 0.3; cp in.txt out.txt' } }] };
    return {
      ...(prompt === 'copy' && turn === 0 ? copy : { text: 'done' }),
      usage,
      delayMs: 20 + 200 * random(),
    };
  };
}
