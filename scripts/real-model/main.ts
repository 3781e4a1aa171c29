// `npm run real-model [-- gsm8k.jsonl]`: the starter suite and some GSM8K rows on a real model, served by llama.cpp.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Report } from '@evalq/report';
import { stringify } from 'yaml';
import { SLOTS, startLlamaServer, type Tokens } from './llama-server.ts';

const ROWS = 50;
const TRIALS = 4;
/** Made up, so that the cap has something to count. */
const PRICES = { input: 1, output: 2 };
const CAP_USD = 1;
const MAX_OUTPUT_TOKENS = 256;

const root = join(import.meta.dirname, '../..');
const directory = join(process.env.EVALQ_DATA_DIR ?? '.evalq', 'real-model');
const configPath = join(directory, 'evalq.yaml');
const testData = process.env.EVALQ_TEST_DATA ?? join(root, '../shared/data');
const [program = '', modelFile = '', gsm8k = join(testData, 'gsm8k.jsonl')] = process.argv.slice(2);
const name = basename(modelFile, '.gguf');

function writeConfig(baseUrl: string): Promise<void> {
  const config = {
    providers: { llama: { api: 'openai-chat', base_url: baseUrl } },
    prices: { [`llama/${name}`]: PRICES },
    targets: { [name]: { model: `llama/${name}`, max_output_tokens: MAX_OUTPUT_TOKENS } },
    default_targets: [name],
  };
  return writeFile(configPath, stringify(config));
}

async function runSuite(label: string, ...suiteArgs: string[]): Promise<Report> {
  const out = join(directory, `${label}.json`);
  await rm(out, { force: true });
  const args = [
    ...[join(root, 'dist/evalq.js'), 'run', ...suiteArgs, '--config', configPath],
    ...['--trials', TRIALS, '--max-cost', CAP_USD, '--concurrency', SLOTS, '--timeout', '20m'],
    ...['--min-pass-rate', 0, '--out', out, '--html', join(directory, `${label}.html`)],
  ];
  const [exitCode] = await once(spawn(process.execPath, args.map(String), { stdio: 'inherit' }), 'exit');
  if (exitCode !== 0) throw new Error(`evalq exited with ${exitCode} on the ${label} suite`);
  return JSON.parse(await readFile(out, 'utf8'));
}

/** Prints what evalq reported beside what the server counted, and gives whether the run was sound. */
function audit(reports: Report[], counted: Tokens): boolean {
  const trials = reports.flatMap(({ cases }) => cases).flatMap((result) => result.trials);
  const input = trials.reduce((sum, trial) => sum + trial.input_tokens, 0);
  const output = trials.reduce((sum, trial) => sum + trial.output_tokens, 0);
  const broken = trials.filter(
    ({ status, error_source }) => status === 'error' && error_source !== 'candidate',
  );
  console.log(`
${name} answered ${trials.length} trials, of which ${broken.length} broke through no fault of its own.
Input tokens:  evalq reported ${input}, the server counted ${counted.input}
Output tokens: evalq reported ${output}, the server counted ${counted.output}
The price was made up. Every transcript is in ${join(directory, '{starter,gsm8k}.html')}`);
  return broken.length === 0 && input === counted.input && output === counted.output;
}

if (!existsSync(gsm8k)) {
  console.error(
    "Name GSM8K's test.jsonl, from openai/grade-school-math: npm run real-model -- path/to/test.jsonl",
  );
  process.exit(2);
}
await mkdir(directory, { recursive: true });

// Ctrl+C reaches evalq and the server too. This process waits for evalq to clean up.
process.on('SIGINT', () => {});
const server = await startLlamaServer(program, modelFile, join(directory, 'llama-server.log'));
try {
  await writeConfig(server.baseUrl);
  const reports = await Promise.all([
    runSuite('starter', join(root, 'suites/starter.yaml')),
    runSuite('gsm8k', join(root, 'suites/gsm8k'), '--dataset', gsm8k, '--limit', `${ROWS}`),
  ]);
  process.exitCode = audit(reports, await server.tokens()) ? 0 : 1;
} finally {
  server.stop();
}
