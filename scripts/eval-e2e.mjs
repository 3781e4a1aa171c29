// Runs suites/spec-workflow on DeepSeek, or on the models that the arguments name, and keeps a time-stamped report.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { installImagePackages } from '../suites/spec-workflow/install.mjs';

const KEY = 'DEEPSEEK_API_KEY';
const root = join(import.meta.dirname, '..');
const args = process.argv.slice(2);

const isGiven = (...flags) => args.some((arg) => flags.includes(arg.split('=')[0]));

function hasKey() {
  const files = ['.env', '.env.local'].filter(existsSync).map((file) => parseEnv(readFileSync(file, 'utf8')));
  return [process.env, ...files].some((variables) => variables[KEY]?.trim());
}

function reportPath() {
  mkdirSync('.evalq/reports', { recursive: true });
  return `.evalq/reports/spec-workflow-${new Date().toISOString().replace(/[:.]/g, '-')}.json`;
}

function main() {
  const onDeepSeek = !isGiven('--model', '--provider', '--target');
  if (onDeepSeek && !hasKey()) {
    console.log(`${KEY} not set; skipping.`);
    return 0;
  }

  try {
    installImagePackages();
  } catch (error) {
    console.error(`Could not install the packages of suites/spec-workflow/image: ${error.message}`);
    return 2;
  }

  const report = isGiven('--out') ? undefined : reportPath();
  const defaults = [...(onDeepSeek ? ['--model', 'deepseek'] : []), ...(report ? ['--out', report] : [])];
  const command = [
    join(root, 'dist/evalq.js'),
    'run',
    join(root, 'suites/spec-workflow'),
    ...defaults,
    ...args,
  ];
  // Ctrl+C reaches evalq too, which needs time to clean up and write its report.
  process.on('SIGINT', () => {});
  const { status } = spawnSync(process.execPath, command, { stdio: 'inherit' });
  if (report && existsSync(report)) console.error(`Report: ${report}`);
  return status ?? 5;
}

process.exitCode = main();
