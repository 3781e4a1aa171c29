import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { APIS } from '@evalq/core';
import { startScripted } from '@evalq/scripted';
import { onTestFinished } from 'vitest';

export const root = join(import.meta.dirname, '../..');
export const KEY = 'sk-live-4f9a7c21d8e05b36';

const PRICES = { input: 1, output: 2, cached_input: 0.1, cache_write: 1.25 };

export const source = (name) => readFileSync(join(import.meta.dirname, name), 'utf8');

/**
 * `evalq run` in a new project. Each wire format is a provider of that name, and all are one scripted server.
 * `cases` makes a suite; without it, `args` names one.
 */
export async function runAgents({ script = () => 'Hello.', targets, cases, files = {}, args = [] }) {
  const provider = await startScripted({ script, key: KEY, prices: PRICES, reasoningState: true });
  const cwd = mkdtempSync(join(tmpdir(), 'evalq-agents-'));
  onTestFinished(async () => {
    await provider.close();
    rmSync(cwd, { recursive: true });
  });
  const config = {
    providers: Object.fromEntries(
      APIS.map((api) => [api, { api, base_url: provider.baseUrl(api), api_key_env: 'SCRIPTED_KEY' }]),
    ),
    prices: Object.fromEntries(
      Object.values(targets).flatMap(({ model }) => (model ? [[model, PRICES]] : [])),
    ),
    targets,
    default_targets: Object.keys(targets),
  };
  const suite = cases && { 'suites/suite.yaml': JSON.stringify({ cases }) };
  for (const [path, content] of Object.entries({
    ...files,
    ...suite,
    'evalq.yaml': JSON.stringify(config),
  })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }

  const inherited = Object.entries(process.env).filter(([name]) => /^(PATH|HOME|DOCKER_.*)$/.test(name));
  const env = { ...Object.fromEntries(inherited), EVALQ_BASE_IMAGE: 'evalq-base:local', SCRIPTED_KEY: KEY };
  const argv = [join(root, 'dist/evalq.js'), 'run', '--json', '--deadline', '4m', ...args];
  const { code, stdout, stderr } = await new Promise((resolve) => {
    execFile(process.execPath, argv, { cwd, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
  if (stdout === '') throw new Error(`evalq exited with ${code}: ${stderr}`);
  const report = JSON.parse(stdout);
  const records = readFileSync(join(cwd, '.evalq/runs', report.run_id, 'records.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { code, report, records, provider, cwd };
}
