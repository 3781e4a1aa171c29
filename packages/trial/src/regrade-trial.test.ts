import { TrialSkipped } from '@evalq/core';
import { evidenceSchema, gradingSchema } from '@evalq/core/schemas/evidence';
import { expect, it } from 'vitest';
import { truncateEvidence } from './result/truncate-evidence.ts';
import { COST, exec, play, scriptedModel } from './testing/trials.ts';

const rubric = (text) => ({ judge: { rubric: text } });
const passing = () => scriptedModel('{"score": 1}');
const noSandbox = { open: () => Promise.reject(new Error('a sandbox was opened')) };

/** As the store would give it back. */
function storedOf({ evidence, grading, snapshot, transcript, tool_calls, ...result }) {
  const copy = (value) => value && JSON.parse(JSON.stringify(value));
  return {
    record: { ...result, run_id: 'earlier' },
    evidence: evidenceSchema.parse(copy(evidence)),
    grading: grading && gradingSchema.parse(copy(grading)),
    snapshot,
  };
}

it('keeps the outcome of each unchanged check, whatever its name, weight or group', async () => {
  const [file, kept] = [{ file_exists: 'a' }, rubric('Is kind.')];
  const fields = { mode: 'coder', checks: [file, kept, rubric('Is long.')] };
  const stored = storedOf(
    await play(fields, { model: scriptedModel(exec('touch a'), 'done'), judge: passing() }),
  );

  const judge = scriptedModel('{"score": 0}');
  const checks = [{ ...kept, name: 'kind', weight: 3 }, { all: [file, rubric('Is short.')] }];
  const result = await play({ ...fields, checks }, { stored, judge, engine: noSandbox });
  expect(judge.requests.map(({ messages }) => /Is \w+\./.exec(messages[0].text)[0])).toEqual(['Is short.']);
  expect(result).toMatchObject({ status: 'fail', score: 0.75, cost: 2 * COST, judge_cost: 2 * COST });
  expect(result).toMatchObject({ reused_cost: 3 * COST, reused_from: 'earlier', sandbox: 'process' });
});

it('asks another judge again', async () => {
  const fields = { checks: [rubric('Is kind.')] };
  const stored = storedOf(await play(fields, { model: scriptedModel('done'), judge: passing() }));
  const run = { judge: { provider: 'scripted', model: 'stricter' } };
  expect((await play(fields, { stored, run, judge: scriptedModel('{"score": 0}') })).status).toBe('fail');
});

it('grades a check of the answer again after an upgrade, and asks no judge', async () => {
  const fields = { checks: [{ contains: 'done' }, rubric('Is kind.')] };
  const before = { evalq_version: '1.0.0' };
  const stored = storedOf(
    await play(fields, { run: before, model: scriptedModel('done'), judge: passing() }),
  );
  stored.grading.outcomes[0].passed = false;
  const judge = passing();
  expect((await play(fields, { stored, run: before, judge })).status).toBe('fail');
  expect((await play(fields, { stored, run: { evalq_version: '1.0.1' }, judge })).status).toBe('pass');
  expect(judge.requests).toEqual([]);
});

it('keeps what was graded before the cap stopped the judge', async () => {
  const fields = { mode: 'coder', checks: [{ file_absent: 'a' }, rubric('One.'), rubric('Two.')] };
  const stopping = scriptedModel('{"score": 1}', new TrialSkipped('budget'));
  const stored = storedOf(await play(fields, { model: scriptedModel('done'), judge: stopping }));
  const judge = passing();
  const result = await play(fields, { stored, judge, engine: noSandbox });
  expect([stored.record.status, result.status, result.skip_reason]).toEqual(['skipped', 'pass', undefined]);
  expect(judge.requests).toHaveLength(1);
});

it('runs an unchanged command again for what it leaves to a changed one', async () => {
  const build = { command: { run: 'cp source built' } };
  const model = scriptedModel(exec('echo 1 > source'), 'done');
  const stored = storedOf(await play({ mode: 'coder', checks: [build] }, { model, run: { snapshot: true } }));
  const fields = { mode: 'coder', checks: [build, { file_contains: { path: 'built', text: '1' } }] };
  expect((await play(fields, { stored })).status).toBe('pass');
  expect(await play(fields, { stored: { ...stored, snapshot: undefined } })).toMatchObject({
    error_source: 'setup',
    error: expect.stringContaining('was not kept'),
  });
});

it('grades an unchanged check again after a changed command, on what that now leaves', async () => {
  const built = { file_contains: { path: 'built', text: '1' } };
  const buildingBy = (run) => ({ mode: 'coder', checks: [{ command: { run } }, built] });
  const model = scriptedModel(exec('echo 1 > source'), 'done');
  const stored = storedOf(await play(buildingBy('touch built'), { model, run: { snapshot: true } }));
  const mended = await play(buildingBy('cp source built'), { stored });
  expect([stored.record.status, mended.status]).toEqual(['fail', 'pass']);
  expect((await play(buildingBy('true'), { stored: storedOf(mended) })).status).toBe('fail');
});

it('needs no snapshot of a workspace that the candidate never saw, and keeps the ends of a long output', async () => {
  const stored = storedOf(await play({}, { model: scriptedModel('done') }));
  const checks = [{ command: { run: 'grep -q done "$EVALQ_ANSWER_FILE" && seq 99999' } }];
  const { status, grading } = await play({ checks }, { stored });
  expect(status).toBe('pass');
  expect(grading.outcomes[0].output).toMatch(/^1\n2\n.*characters left out.*\n99999$/s);
  expect(grading.outcomes[0].output.length).toBeLessThan(65_536);
});

it('never grades truncated evidence as if it were whole', async () => {
  const fields = { checks: [{ contains: 'needle' }] };
  const whole = storedOf(
    await play(fields, { model: scriptedModel(`${'a'.repeat(999)}needle${'b'.repeat(999)}`) }),
  );
  expect(truncateEvidence(whole.evidence, 2100)).toBe(whole.evidence);
  const stored = { ...whole, evidence: truncateEvidence(whole.evidence, 500) };
  expect(stored.evidence).toMatchObject({ truncated: true, messages: [{ text: 'Go.' }, {}] });
  expect((await play(fields, { stored })).status).toBe('pass');
  const result = await play({ checks: [{ not_contains: 'needle' }] }, { stored });
  expect(result).toMatchObject({ status: 'error', error_source: 'setup' });
});
