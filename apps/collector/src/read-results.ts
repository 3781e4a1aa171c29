import type { Money, TrialRecord } from '@evalq/core';
import { buildReport, RecordSet, type Report } from '@evalq/report';
import type { GateSettings, Manifest, RunOutcome } from '@evalq/suite/manifest';
import { readRecords } from './store/record-log.ts';
import { StoredRun } from './store/stored-run.ts';

/** A report before any gate, with what a reader needs to gate it and to check it for leaks. */
export interface Results {
  report: Report;
  gate: GateSettings;
  /** Empty unless the run is redacted. */
  sentinels: string[];
  /** The previous run of its schedule. */
  baseline?: Report;
}

/** Which trials keep their transcripts: all, none, or those of the case with this id or key. */
export type Transcripts = boolean | string;

export async function loadRecords(run: StoredRun, transcripts: Transcripts = false) {
  const records = new RecordSet();
  const wanted = ({ key }: TrialRecord) =>
    transcripts === true || (transcripts !== false && `/${key}`.endsWith(`/${transcripts}`));
  const billed: { spent: Money; unconfirmed: Money } = { spent: 0, unconfirmed: 0 };
  await readRecords(run.recordsPath, (record) => {
    if (!wanted(record)) record.transcript = undefined;
    billed.spent += record.cost + record.judge_cost;
    billed.unconfirmed += record.unconfirmed;
    records.add(record);
  });
  return { records, billed };
}

export function resultsOf(manifest: Manifest, report: Report, baseline?: Report): Results {
  return { report, gate: manifest.gate, sentinels: manifest.redact ? manifest.sentinels : [], baseline };
}

/** A run that never finished reads as interrupted, with the spend that its records show. */
export async function readReport(run: StoredRun, transcripts: Transcripts = false) {
  const manifest = await run.manifest();
  const { records, billed } = await loadRecords(run, transcripts);
  const outcome: RunOutcome = (await run.outcome()) ?? {
    schema: 1,
    generation: 0,
    finished_at: lastRecordTime(manifest, records),
    max_cost: manifest.max_cost,
    ...billed,
    overrun: 0,
    stop_reason: 'cancelled',
    halted: {},
  };
  return {
    manifest,
    report: buildReport(manifest, records, outcome, { transcripts: transcripts !== false }),
  };
}

export async function readResults(run: StoredRun, transcripts: Transcripts = false): Promise<Results> {
  const { manifest, report } = await readReport(run, transcripts);
  const baselineId = (await run.summary())?.baseline_run;
  const baseline = baselineId === undefined ? undefined : new StoredRun(run.dataDir, baselineId);
  return resultsOf(manifest, report, baseline?.exists ? (await readReport(baseline)).report : undefined);
}

function lastRecordTime(manifest: Manifest, records: RecordSet): string {
  let last = manifest.created_at;
  for (const { finished_at } of records.values()) if (finished_at > last) last = finished_at;
  return last;
}
