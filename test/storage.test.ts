// What the collector stores survives a full disk, and opens in every later release.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { chatSuite, RUN_ID, test } from './support/index.ts';

const RELEASED = join(import.meta.dirname, 'fixtures/released');

// The kernel then refuses a write part-way, as a full disk does, and no privilege is needed.
const limitFileSize = ({ process: { pid } }, bytes) =>
  execFileSync('prlimit', ['--pid', `${pid}`, `--fsize=${bytes}:`]);

test('a full disk loses no record, and the run ends once there is room', async ({ scene }) => {
  const provider = await scene.scripted(() => `ok ${'x'.repeat(2000)}`);
  scene.write('suites/s.yaml', chatSuite(30));
  const { collector } = await scene.fleet(1);
  limitFileSize(collector, 40_000);

  const submit = scene.start('submit', '--model', 'scripted/m', '--json');
  await submit.says(/the collector cannot store the run: EFBIG/);
  const [id] = RUN_ID.exec(submit.stderr);
  expect(scene.records(id, 'collected').length).toBeLessThan(30);
  limitFileSize(collector, 'unlimited');

  const { code, stdout } = await submit.done;
  expect([code, JSON.parse(stdout).summary.passed, provider.requests.length]).toEqual([0, 30, 30]);
  expect(new Set(scene.records(id, 'collected').map(({ key }) => key)).size).toBe(30);
  expect(scene.records(id, 'collected')).toHaveLength(30);
});

test.for(readdirSync(RELEASED))(
  'a run and a report stored in %s open whole, and the run resumes',
  async (format, { scene }) => {
    cpSync(join(RELEASED, format), scene.path('.evalq'), { recursive: true });
    const [id] = readdirSync(scene.path('.evalq/runs'));
    // Marks it as a run of `evalq run`, so that no fleet is asked about it.
    scene.write(`.evalq/runs/${id}/private/claim-1.done`, '');
    const stored = `.evalq/runs/${id}/report.json`;
    const { targets, between_targets, comparison, gate, ...facts } = scene.json(stored);

    expect((await scene.report('report', id)).report).toMatchObject({
      ...facts,
      gate: { exit_code: gate.exit_code },
    });
    expect((await scene.evalq('show', id, 'edit')).stdout).toContain('write_file');
    expect((await scene.evalq('history')).stdout).toContain(id);
    expect((await scene.evalq('compare', stored, stored, '--max-incomplete', 9)).code).toBe(0);

    await scene.scripted(({ model }) => (model === 'judge' ? '{"score": 1}' : 'ok'));
    const { report } = await scene.report('resume', id);
    expect([report.summary.incomplete, report.summary.passed]).toEqual([
      0,
      facts.summary.passed + facts.summary.incomplete,
    ]);
  },
);
