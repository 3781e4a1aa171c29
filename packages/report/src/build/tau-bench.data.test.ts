import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compareReports } from '../gate/apply-gate.ts';
import { aReport } from '../testing/runs.ts';

// gpt-4o on the 50 airline tasks of sierra-research/tau-bench, 4 trials each.
const rows = readFileSync(join(process.env.EVALQ_TEST_DATA, 'tau-bench-airline-gpt-4o.csv'), 'utf8')
  .trim()
  .split('\n');
const tasks = [];
for (const [task, trial, reward] of rows.slice(1).map((row) => row.split(',').map(Number))) {
  tasks[task] ??= [];
  tasks[task][trial] = reward === 1 ? 'p' : 'f';
}
const reportOf = (from, to) => aReport(tasks.map((trials) => trials.slice(from, to).join('')));

test('gives the published pass^1 to pass^4', () => {
  const [{ pass_hat_k, pass_at_k, summary }] = reportOf(0, 4).targets;
  const rounded = (curve) => curve.map(({ value }) => value.toFixed(3));
  expect(rounded(pass_hat_k)).toEqual(['0.420', '0.273', '0.220', '0.200']);
  expect(rounded(pass_at_k)).toEqual(['0.420', '0.567', '0.660', '0.720']);
  expect(summary).toMatchObject({ cases: 50, trials: 200, flaky: 26 });
  // The standard error over tasks is 0.0522.
  const [{ low, high }] = pass_hat_k;
  expect((high - low) / 2 / 0.0522).toSatisfy((errors) => errors > 1.96 && errors < 2.3);
});

test('its two halves fail the strict gate', () => {
  const { comparison, gate } = compareReports(reportOf(0, 2), reportOf(2, 4), {});
  expect([comparison.regressions.length, comparison.fixes.length, gate.exit_code]).toEqual([2, 3, 3]);
});

test('its two halves pass the significant gate', () => {
  const { comparison, gate } = compareReports(reportOf(0, 2), reportOf(2, 4), { mode: 'significant' });
  expect([comparison.targets[0].difference.verdict, gate.exit_code]).toEqual(['not distinguishable', 0]);
});
