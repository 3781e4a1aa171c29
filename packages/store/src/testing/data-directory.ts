import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { applyGate, buildReport, historyEntry } from '@evalq/report';
import { aRun } from '@evalq/report/testing/runs';
import { onTestFinished } from 'vitest';
import { newRunId } from '../run-id.ts';
import { StoredRun } from '../stored-run.ts';

export const DAY_MS = 86_400_000;

export const hashOf = (text) => createHash('sha256').update(text).digest('hex');

/** An empty data directory, and `add`, which stores a run that finished `days` ago. Its blobs are given as text. */
export function dataDirectory() {
  const dataDir = mkdtempSync(join(tmpdir(), 'evalq-store-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  mkdirSync(join(dataDir, 'blobs'));

  function add(
    days,
    { trials = ['p'], blobs = [], outcome: ending = {}, summary = {}, each, ...fields } = {},
  ) {
    const at = new Date(Date.now() - days * DAY_MS);
    const run = new StoredRun(dataDir, newRunId(at));
    const { manifest, records, outcome } = aRun(
      { a: trials },
      {
        manifest: {
          schema: 2,
          run_id: run.id,
          created_at: at.toISOString(),
          blobs: blobs.map(hashOf),
          ...fields,
        },
        outcome: { finished_at: at.toISOString(), ...ending },
        each,
      },
    );
    const report = applyGate(buildReport(manifest, records, outcome), manifest.gate);
    const passed = report.gate.failures.length === 0;
    const files = {
      'manifest.json': manifest,
      'outcome.json': outcome,
      'report.json': report,
      'summary.json': {
        schema: 2,
        schedule: fields.schedule,
        complete: true,
        passed,
        history: historyEntry(report),
        ...summary,
      },
    };
    mkdirSync(run.directory, { recursive: true });
    for (const [name, content] of Object.entries(files))
      writeFileSync(run.path(name), JSON.stringify(content));
    writeFileSync(
      run.recordsPath,
      [...records.values()].map((record) => `${JSON.stringify(record)}\n`).join(''),
    );
    for (const text of blobs) writeFileSync(run.blobPath(hashOf(text)), text);
    return run;
  }
  return { dataDir, add };
}
