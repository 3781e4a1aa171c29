import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../test/support/free-port.ts';

/** From 32 requests at once llama.cpp multiplies with BLAS, which makes conda-forge's build several times faster. */
export const SLOTS = 48;
const TOKENS_PER_SLOT = 768;

export interface Tokens {
  input: number;
  output: number;
}

export interface LlamaServer {
  baseUrl: string;
  /** What the server itself has counted since it started. */
  tokens(): Promise<Tokens>;
  stop(): void;
}

/** Serves the model on loopback, and resolves once it answers. */
export async function startLlamaServer(
  program: string,
  modelFile: string,
  logPath: string,
): Promise<LlamaServer> {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const log = openSync(logPath, 'w');
  const args = [
    ...['--model', modelFile, '--host', '127.0.0.1', '--port', port, '--offline', '--metrics'],
    ...['--parallel', SLOTS, '--ctx-size', SLOTS * TOKENS_PER_SLOT],
    // That build has no instructions for 16-bit floats either.
    ...['--cache-type-k', 'f32', '--cache-type-v', 'f32', '--flash-attn', 'off'],
    // Its counter of input tokens leaves out those that come from a cache.
    ...['--no-cache-prompt', '--cache-ram', 0],
  ];
  const server = spawn(program, args.map(String), { stdio: ['ignore', log, log] });
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`llama-server ended; see ${logPath}`);
    await sleep(200);
  }
  return {
    baseUrl: `${origin}/v1`,
    async tokens() {
      const metrics = await (await fetch(`${origin}/metrics`)).text();
      const counter = (name: string) => Number(new RegExp(`^llamacpp:${name} (.+)`, 'm').exec(metrics)?.[1]);
      return { input: counter('prompt_tokens_total'), output: counter('tokens_predicted_total') };
    },
    stop: () => void server.kill(),
  };
}
