import { hash } from 'node:crypto';
import { compress } from '@evalq/core/contents';
import { applyGate, baselineFigures, historyEntry } from '@evalq/report';
import { readReport } from '@evalq/store/read-results';
import { RunWriter } from '@evalq/store/run-writer';
import { StoredRun } from '@evalq/store/stored-run';

/** The id of a run that started so many minutes into a day. */
export function runAt(minute: number) {
  const created_at = new Date(Date.UTC(2026, 0, 5, 0, minute)).toISOString();
  return { run_id: `${created_at.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-abcdef`, created_at };
}

/**
 * Starts to store the manifest of `aRun` with the store's own writer, as a collector would.
 * `evidence(record)` adds to a trial's evidence, and `baseline` is a report to freeze with the run.
 */
export async function beginRun(dataDir, given, { evidence = (_record) => ({}), baseline = undefined } = {}) {
  const blob = baseline && Buffer.from(JSON.stringify(baselineFigures(baseline, given)));
  const frozen = blob && { baseline: hash('sha256', blob), blobs: [hash('sha256', blob)] };
  const manifest = { ...given, schema: 2, ...frozen };
  const run = new StoredRun(dataDir, manifest.run_id);
  const writer = await RunWriter.open(run, async () => {});
  await writer.save({ manifest, lanes: [] }, async () => blob);
  const contentOf = (record) => {
    const messages = [
      { role: 'user', text: `A question for ${record.key}` },
      { role: 'assistant', text: record.final ?? '', calls: [] },
    ];
    return compress(JSON.stringify({ schema: 2, messages, ...evidence(record) }));
  };
  return {
    run,
    close: () => writer.close(),
    async add(records) {
      const contents = await Promise.all(records.map(contentOf));
      await writer.saveContents(contents);
      const lines = records.map((record, index) =>
        JSON.stringify({ ...record, run_id: run.id, contents: { evidence: contents[index].hash } }),
      );
      if (lines.length > 0) await (await writer.records()).append(lines);
    },
    async finish(outcome) {
      await writer.saveOutcome(outcome);
      const report = applyGate((await readReport(run)).report, manifest.gate, baseline);
      await writer.saveReport(report, { complete: true, history: historyEntry(report) });
      await writer.close();
      return report;
    },
  };
}

/** Stores the whole of `aRun`, and gives its report. */
export async function writeRun(dataDir, { manifest, records, outcome }, options?) {
  const stored = await beginRun(dataDir, manifest, options);
  await stored.add([...records.values()]);
  return stored.finish(outcome);
}
