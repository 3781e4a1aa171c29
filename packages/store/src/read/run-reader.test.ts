import { appendFileSync, mkdtempSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { emptyResult, transcriptOf } from '@evalq/core';
import { compress } from '@evalq/core/contents';
import { evidenceSchema } from '@evalq/core/schemas/evidence';
import { manifestSchema, outcomeSchema } from '@evalq/core/schemas/manifest';
import { recordSchema } from '@evalq/core/schemas/record';
import { expect, onTestFinished, test } from 'vitest';
import { StoredRun } from '../stored-run.ts';
import { RunWriter } from '../write/run-writer.ts';
import { RunReader } from './run-reader.ts';
import { DiskSource } from './run-source.ts';

const RELEASED = join(import.meta.dirname, '../../../../test/fixtures/released');

async function newRun() {
  const dataDir = mkdtempSync(join(tmpdir(), 'evalq-store-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const run = new StoredRun(dataDir, '20270131-020000-3fa9c2');
  const openWriter = async () => {
    const writer = await RunWriter.open(run, async () => {});
    onTestFinished(() => writer.close());
    return writer;
  };
  const writer = await openWriter();
  const manifest = {
    schema: 2,
    blobs: [],
    targets: [{ name: 't' }],
    cases: [{ suite: 's', id: 'c', trials: 3 }],
  };
  await writer.save({ manifest, lanes: [] });
  return { run, writer, openWriter, reader: new RunReader(new DiskSource(run)) };
}

async function store(writer, n, final, fields = { status: 'pass' }) {
  const evidence = await compress(JSON.stringify({ schema: 2, messages: [], final }));
  const record = { schema: 2, key: 's/c', target: 't', n, generation: 1, ...emptyResult(fields) };
  await writer.saveContents([evidence]);
  await (await writer.records()).append([
    JSON.stringify({ ...record, contents: { evidence: evidence.hash } }),
  ]);
}

const trial = (n) => ({ key: 's/c', target: 't', n });

test('follows a run across a change of writer, and past a torn end of the index', async () => {
  const { run, writer, openWriter, reader } = await newRun();
  await store(writer, 3, 'three');
  expect((await reader.trial(trial(3))).evidence.final).toBe('three');
  expect(await reader.trial(trial(1))).toBeUndefined();

  appendFileSync(
    join(
      run.evidencePath,
      readdirSync(run.evidencePath).find((name) => name.endsWith('index')),
    ),
    'ab 1',
  );
  await store(await openWriter(), 1, 'one');
  await expect(store(writer, 2, 'late')).rejects.toThrow();
  expect((await reader.refresh()).map(({ n }) => n)).toEqual([1]);
  const finals = [];
  for await (const { evidence } of reader.trials()) finals.push(evidence.final);
  expect(finals).toEqual(['one', 'three']);
});

test('an answer that awaits its judge is not hidden by a later attempt with none', async () => {
  const { writer, reader } = await newRun();
  const base = { schema: 2, ...trial(1), status: 'error', error_source: 'judge' };
  const lines = [
    { ...base, generation: 1, contents: { grading: 'x' } },
    { ...base, generation: 2 },
  ];
  await (await writer.records()).append(lines.map((line) => JSON.stringify(line)));
  await reader.refresh();
  expect([reader.record(trial(1)).generation, reader.recordToRegrade(trial(1)).generation]).toEqual([2, 1]);
});

test('names the file whose evidence is damaged', async () => {
  const { run, writer, reader } = await newRun();
  await store(writer, 1, 'one');
  truncateSync(
    join(
      run.evidencePath,
      readdirSync(run.evidencePath).find((name) => name.endsWith('pack')),
    ),
    5,
  );
  await expect(reader.trial(trial(1))).rejects.toThrow(/\.pack has been cut short/);
});

test.for(readdirSync(RELEASED))(
  "a run stored in %s fits today's schemas, and loses no step",
  async (format) => {
    for (const run of await StoredRun.list(join(RELEASED, format))) {
      manifestSchema.parse(await run.manifest());
      outcomeSchema.parse(await run.outcome());
      let calls = 0;
      for await (const { record, evidence } of new RunReader(new DiskSource(run)).trials()) {
        recordSchema.omit({ contents: true }).parse(record);
        const steps = evidence ? transcriptOf(evidenceSchema.parse(evidence).messages) : [];
        const own = steps.filter(({ role, given }) => role === 'tool' && !given);
        expect(own).toHaveLength(record.tool_call_count);
        calls += own.length;
      }
      expect(calls).toBeGreaterThan(0);
    }
  },
);
