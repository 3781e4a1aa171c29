// Runs suites/spec-workflow on DeepSeek, or on the models that the arguments name, and keeps a time-stamped report.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isGiven, namesModel } from './setup/e2e-needs.mjs';
import { root } from './setup/paths.mjs';

const args = process.argv.slice(2);
const stamp = new Date().toISOString().replace(/[:.]/g, '-');
const report = `.evalq/reports/spec-workflow-${stamp}.json`;

const command = [
  ...[join(root, 'dist/evalq.js'), 'run', join(root, 'suites/spec-workflow')],
  ...(namesModel(args) ? [] : ['--model', 'deepseek']),
  ...(isGiven(args, '--out') ? [] : ['--out', report]),
  ...args,
];
const evalq = spawn(process.execPath, command, { stdio: 'inherit' });
// Ctrl+C reaches evalq too, which needs time to clean up and write its report.
process.on('SIGINT', () => {});
process.on('SIGTERM', () => evalq.kill('SIGTERM'));
const [exitCode] = await once(evalq, 'exit');

if (existsSync(report)) console.error(`Report: ${report}`);
process.exitCode = exitCode ?? 5;
