import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from './limits.ts';
import { loadSuites } from './load/load-suites.ts';
import { caseWith, load, project, refusal } from './testing/project.ts';

// The files are sparse, and too large to read: only a refusal by size passes.
test.each([
  ['s.yaml', caseWith(), '8 MiB'],
  ['big.txt', caseWith('system: !file big.txt'), '16 MiB'],
  ['big.csv', caseWith('dataset: {path: big.csv}'), '128 MiB'],
  ['f/big', caseWith('fixture: f'), '256 MiB'],
])('a huge %s is refused unread', async (name, suite, limit) => {
  const root = project({ [name]: '', 's.yaml': suite });
  truncateSync(join(root, name), 2 ** 33);
  expect(await refusal(loadSuites(['s.yaml'], root))).toContain(`over the limit of ${limit}`);
});

test.each([
  ['aliases', (alias) => `[${Array(10).fill(alias)}]`],
  ['merges', (alias) => `{<<: [${Array(10).fill(alias)}]}`],
])('%s that multiply are refused before they are expanded', async (_, tenOf) => {
  const levels = Array.from({ length: 20 }, (_, n) => `x-${n + 1}: &a${n + 1} ${tenOf(`*a${n}`)}`);
  const suite = ['x-0: &a0 {a: b}', ...levels, caseWith()].join('\n');
  expect(await refusal(load(suite))).toMatch(
    /^s.yaml:\d+: aliases and !file tags expand past the limit of 128 MiB/,
  );
});

test.each([
  ['brackets', `cases: ${'['.repeat(4_000_000)}`],
  ['lists', `cases:\n${'- '.repeat(70)}a`],
  [
    'aliases',
    ['x-0: &a0 a', ...Array.from({ length: 70 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}]`)].join('\n'),
  ],
])('deeply nested %s are refused', async (_, suite) => {
  expect(await refusal(load(suite))).toMatch(/^s.yaml:\d+: nested more than 64 levels deep$/);
});

test('a dataset with too many rows is refused before any becomes a case', async () => {
  const rows = '{}\n'.repeat(LIMITS.datasetRows + 1);
  expect(await refusal(load(caseWith('dataset: {path: d.jsonl}'), { 'd.jsonl': rows }))).toContain(
    'limit of 500,000 rows',
  );
});

test('a mistake in every row is told once', async () => {
  const suite = caseWith('dataset: {path: d.jsonl}', 'system: "{{ b }}"');
  expect(await refusal(load(suite, { 'd.jsonl': '{"a":1}\n'.repeat(5000) }))).toMatch(
    /^s.yaml:6: no field "b".*\(row at d.jsonl:1, d.jsonl:2, d.jsonl:3 and more\)$/,
  );
});
