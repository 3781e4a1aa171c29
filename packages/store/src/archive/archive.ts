import type { Case, RunOutcome, RunSpec, TrialRecord } from '@evalq/core';
import type { CaseReport, GateResult, HistoryEntry, Report, TrialReport } from '@evalq/report';
import type { Cursor } from '../read/read-lines.ts';
import type { TrialIdentity } from '../read/run-reader.ts';
import type { Resumption } from '../stored-run.ts';

/**
 * Reads of a data directory that never hold a whole run, for the viewer. Each takes and gives plain JSON and keeps
 * no state, so a collector can answer it over Redis. None follows a link out of the directory.
 */
export interface Archive {
  /** `going` names the runs that a fleet has not finished. */
  list(query: { known: Record<string, string>; going: string[] }): Promise<Listings>;
  /** Null where there is no such run. */
  stamp(query: { run: string }): Promise<RunStamp | null>;
  head(query: { run: string }): Promise<RunHead>;
  /** A page of the report's cases, without their answers. */
  results(query: PageQuery): Promise<LinePage<CaseReport>>;
  /** A page of the manifest's cases, with only what a report is built from. */
  definitions(query: PageQuery): Promise<LinePage<Case>>;
  /** A page of the records, without their answers. */
  records(query: PageQuery): Promise<LinePage<TrialRecord>>;
  /** The lines after `from` with `word`, which is in lower case, in an answer, an error or a check's detail. */
  search(query: PageQuery & { file: SearchedFile; word: string }): Promise<LinePage<number>>;
  /** The case's results in the first `limit` of these finished runs that have it and can be read. */
  findCase(query: { key: string; runs: string[]; limit: number }): Promise<FoundCase[]>;
  /** Null where the run has no such trial. */
  trial(query: TrialIdentity & { run: string }): Promise<StoredTrial | null>;
  /** As the base64 of their gzip. */
  contents(query: { run: string; hashes: readonly string[] }): Promise<string[]>;
  /** The figures that the run keeps of its baseline; null where it has none. */
  baseline(query: { run: string }): Promise<Report | null>;
}

export type SearchedFile = 'report.json' | 'records.jsonl';

interface PageQuery {
  run: string;
  from: Cursor;
}

/** At the end of a file, `next` is where the page began. */
export interface LinePage<Item> {
  items: Item[];
  next: Cursor;
}

export interface Listings {
  ids: string[];
  /** Those whose stamp is not the known one. */
  changed: { stamp: string; listing: Listing }[];
}

/** `targets` is empty for a run that has not finished. */
export interface Listing extends HistoryEntry {
  state: 'running' | 'finished' | 'interrupted';
  labels?: Record<string, string>;
  gate?: GateResult;
  /** Why the run cannot be read. */
  problem?: string;
}

export interface RunStamp {
  /** Tells one report of the run from another. Absent while the run is not finished. */
  report?: string;
  recordBytes: number;
}

export interface RunHead {
  spec: RunSpec;
  /** Where the cases begin in the manifest. */
  definitions: Cursor;
  /** Of a finished run: all of its report but the cases, and where those begin. */
  report?: { head: Omit<Report, 'cases'>; results: Cursor };
  outcome?: RunOutcome;
  resumed?: Resumption;
  /** Its ledger is in the files of a private Redis. */
  hasLedger: boolean;
}

export interface FoundCase {
  run: string;
  /** One for each target. */
  results: CaseReport[];
}

/** Both are absent while the trial has no record. A redacted run gives no `record`. */
export interface StoredTrial {
  result?: TrialReport;
  record?: TrialRecord;
}
