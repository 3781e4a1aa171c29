// Runs suites/spec-workflow on DeepSeek, or on the models that the arguments name, and keeps a time-stamped report.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { installImagePackages } from '../suites/spec-workflow/install.mjs';
import { isGiven, KEY, namesModel, skipsE2e } from './eval-e2e-needs.mjs';

const root = join(import.meta.dirname, '..');
const args = process.argv.slice(2);

function reportPath() {
  mkdirSync('.evalq/reports', { recursive: true });
  return `.evalq/reports/spec-workflow-${new Date().toISOString().replace(/[:.]/g, '-')}.json`;
}

function main() {
  if (skipsE2e(args, process.env)) {
    console.log(`${KEY} not set; skipping.`);
    return 0;
  }

  try {
    installImagePackages();
  } catch (error) {
    console.error(`Could not install the packages of suites/spec-workflow/image: ${error.message}`);
    return 2;
  }

  const report = isGiven(args, '--out') ? undefined : reportPath();
  const defaults = [
    ...(namesModel(args) ? [] : ['--model', 'deepseek']),
    ...(report ? ['--out', report] : []),
  ];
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
