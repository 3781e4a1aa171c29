import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect } from 'vitest';
import { ANSWERS, awkwardRun } from '../support/awkward-run.ts';
import { chatSuite, MODEL, ROOT, test } from '../support/index.ts';

const lines = (text) =>
  text
    .trimEnd()
    .split(/\r\n|[\n\u2028]/)
    .map((line) => JSON.parse(line));
const table = (text) => parse(text, { bom: true, columns: true });
const exporter =
  (scene) =>
  (format, out, ...flags) =>
    scene.evalq('export', 'latest', '--format', format, '--out', out, ...flags);

test("a fleet's run is exported whole, in every format", async ({ scene }) => {
  await awkwardRun(scene);
  await scene.fleet();
  const { report } = await scene.report('submit', ...MODEL, '--label', 'pr=7');
  expect(report).toMatchObject({ labels: { pr: '7' }, evalq_version: expect.stringMatching(/^\d+\./) });
  expect(report.targets[0].model_ids).toContain('m-2026-01');
  const save = exporter(scene);
  const [jsonl, csv, messages] = await Promise.all([
    save('jsonl', 'out/t.jsonl'),
    save('csv', 'out/t.csv'),
    save('messages', 'out/m.jsonl'),
    save('atif', 'out/atif'),
  ]);

  expect(jsonl).toMatchObject({ code: 0, stdout: 'Wrote 7 trials to out/t.jsonl.\n' });
  const trials = lines(scene.read('out/t.jsonl'));
  const { formula, negative, quoted, long } = ANSWERS;
  expect(trials.slice(0, 5).map(({ final }) => final)).toEqual([
    formula,
    negative,
    quoted,
    'nul \0 and half \ufffd',
    long,
  ]);
  expect(trials[4]).toMatchObject({
    ...{
      target: 'scripted/m',
      n: 1,
      status: 'fail',
      labels: { pr: '7' },
      row: { id: 'long', meta: { level: 2 } },
    },
    messages: [
      { role: 'user', text: 'long' },
      { role: 'assistant', text: long, usage: { cost_usd: trials[4].cost_usd } },
    ],
    checks: [{ passed: true }, { passed: false }, { label: 'has five' }],
  });
  expect(trials.map(({ cost_usd }) => cost_usd)).toEqual(report.cases.map(({ cost_usd }) => cost_usd));

  const rows = table(scene.read('out/t.csv'));
  expect(rows.slice(0, 5).map(({ final }) => final)).toEqual([
    `'${formula}`,
    negative,
    quoted,
    'nul \ufffd and half \ufffd',
    long,
  ]);
  expect(rows[1]).toMatchObject({
    ...{ status: 'pass', 'row.status': 'open', topic: "'@risk", meta: '{"level":2}' },
    ...{
      'check.not_contains': '1',
      'check.not_contains_2': '1',
      'check.has five': '1',
      'check.contains': '',
    },
  });
  expect(csv.stderr).toMatch(/1 trial: a cell has more than the 32,767/);

  expect(messages.stderr).toMatch(/1 trial: left out/);
  const chat = lines(scene.read('out/m.jsonl')).at(-1);
  const calls = chat.messages[4].tool_calls;
  expect(chat).toMatchObject({
    tools: [{ type: 'function', function: { name: 'order' } }],
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Hello' },
      { role: 'assistant', weight: 0 },
      { role: 'user' },
      { role: 'assistant', reasoning_content: 'I should look.' },
      { role: 'tool', tool_call_id: calls[0].id, content: 'shipped' },
      { role: 'tool', tool_call_id: calls[1].id },
      { role: 'assistant', content: 'It has shipped.' },
    ],
  });

  const name = readdirSync(scene.path('out/atif')).find((file) => file.startsWith('s_tools-'));
  const { steps } = scene.json(`out/atif/${name}`);
  expect(steps.map(({ source }) => source)).toEqual(['system', 'user', 'agent', 'user', 'agent', 'agent']);
  expect(steps[4]).toMatchObject({
    tool_calls: [
      { extra: { raw_arguments: '{"id": 12345678901234567890}' } },
      { extra: { raw_arguments: '{not json' } },
    ],
    observation: {
      results: [{ source_call_id: calls[0].id, content: 'shipped' }, { extra: { is_error: true } }],
    },
  });

  const before = scene.files('suites');
  const again = await Promise.all([
    save('atif', 'out/atif', '--status', 'pass'),
    save('jsonl', 'suites/rows.jsonl'),
    save('atif', 'suites'),
  ]);
  expect(again.map(({ code }) => code)).toEqual([0, 2, 2]);
  expect([readdirSync(scene.path('out/atif')).length, scene.files('suites')]).toEqual([2, before]);
  expect(readdirSync(scene.path('out')).sort()).toEqual(['atif', 'm.jsonl', 't.csv', 't.jsonl']);
});

test('a redacted run exports its figures and no text', async ({ scene }) => {
  await scene.scripted(() => 'ok PRIVATE');
  scene.write('suites/rows.csv', 'PRIVATE\nPRIVATE row\n');
  const cases = [{ id: 'c', dataset: 'rows.csv', prompt: '{{ PRIVATE }}', tags: ['PRIVATE'] }];
  scene.write('suites/s.yaml', { ...chatSuite(0), cases, redact: true, sentinels: ['PRIVATE'] });
  const run = (...flags) => scene.evalq('run', ...MODEL, ...flags);
  expect((await run('--label', 'note=PRIVATE')).stderr).toMatch(/sentinel 1/);
  await run();

  const save = exporter(scene);
  const results = await Promise.all([
    save('csv', 'out/t.csv'),
    save('jsonl', 'out/t.jsonl'),
    save('messages', 'out/m'),
  ]);
  expect(results).toMatchObject([
    { code: 0 },
    { code: 0 },
    { code: 2, stderr: expect.stringMatching(/is redacted/) },
  ]);
  expect(table(scene.read('out/t.csv'))).toMatchObject([
    { status: 'pass', final: '', 'check.contains': '1' },
  ]);
  expect(JSON.stringify(scene.files('out'))).not.toContain('PRIVATE');
});

test('a run of format 1 is exported, with what it lacks said', async ({ scene }) => {
  cpSync(join(ROOT, 'test/fixtures/released/format-1'), scene.path('.evalq'), { recursive: true });
  const { code, stderr } = await exporter(scene)('jsonl', 't.jsonl');

  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/trials: stored in format 1, which kept only excerpts/),
  ]);
  const edit = lines(scene.read('t.jsonl')).find(({ key }) => key.endsWith('/edit'));
  expect(edit).toMatchObject({ truncated: true, row: null });
  expect(edit.messages).toContainEqual(expect.objectContaining({ role: 'tool', name: 'write_file' }));
});
