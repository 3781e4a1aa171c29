import {
  caseKey,
  type Evidence,
  isCounted,
  type Manifest,
  type StoredGrading,
  type TrialRecord,
} from '@evalq/core';
import { decodeContents } from '@evalq/core/contents';
import { RecordSet } from '@evalq/report';
import { START } from './read-lines.ts';
import type { RunSource } from './run-source.ts';

export type TrialIdentity = Pick<TrialRecord, 'key' | 'target' | 'n'>;

export interface TrialDetails {
  record: TrialRecord;
  /** Absent from a redacted run, and from a trial that never started. */
  evidence?: Evidence;
  /** What each of the record's checks printed. */
  outputs: (string | undefined)[];
}

const HASHES_PER_READ = 256;

/** Reads a run, on disk or on a fleet, finished or not. It holds the records, and one trial's evidence at a time. */
export class RunReader {
  private cursor = START;
  private readonly effective = new RecordSet();
  private readonly regradable = new RecordSet();

  constructor(readonly source: RunSource) {}

  manifest(): Promise<Manifest> {
    return this.source.manifest();
  }

  /** Gives the records that have arrived since the last call; call it again to follow a run that is going. */
  async refresh(): Promise<TrialRecord[]> {
    const arrived: TrialRecord[] = [];
    for (;;) {
      const { records, next } = await this.source.records(this.cursor);
      if (records.length === 0) return arrived;
      this.cursor = next;
      for (const record of records) {
        arrived.push(record);
        this.effective.add(record);
        if (record.contents?.grading) this.regradable.add(record);
      }
    }
  }

  /** The trial's effective record, as of the last `refresh`. */
  record({ key, target, n }: TrialIdentity): TrialRecord | undefined {
    return this.effective.get(key, target, n);
  }

  /** As `record`, except that an answer which awaits its grade is not hidden by a later attempt that got none. */
  recordToRegrade(trial: TrialIdentity): TrialRecord | undefined {
    const record = this.record(trial);
    if (record && isCounted(record)) return record;
    return this.regradable.get(trial.key, trial.target, trial.n) ?? record;
  }

  async trial(identity: TrialIdentity): Promise<TrialDetails | undefined> {
    await this.refresh();
    const record = this.record(identity);
    return record && (await readDetails(this.source, [record]).next()).value;
  }

  /** Every trial that has a record, by case, then target, then number. */
  async *trials(): AsyncGenerator<TrialDetails> {
    const { cases, targets } = await this.manifest();
    await this.refresh();
    const records = cases.flatMap((testCase) =>
      targets.flatMap(({ name: target }) =>
        Array.from({ length: testCase.trials }, (_, index) =>
          this.record({ key: caseKey(testCase), target, n: index + 1 }),
        ),
      ),
    );
    yield* readDetails(
      this.source,
      records.filter((record) => record !== undefined),
    );
  }
}

export async function* readDetails(
  source: Pick<RunSource, 'contents'>,
  records: readonly TrialRecord[],
): AsyncGenerator<TrialDetails, undefined> {
  const wanted = ({ contents }: TrialRecord) => ({
    evidence: contents?.evidence,
    grading: contents?.grading,
  });
  const next = inOrder(
    source,
    records.flatMap((record) => Object.values(wanted(record)).filter((hash) => hash !== undefined)),
  );
  for (const record of records) {
    const { evidence, grading } = await decodeContents(wanted(record), next);
    yield { record, evidence, outputs: record.checks.map((_, index) => outputOf(grading, index)) };
  }
}

/** Makes a function that gives these contents one after another, and fetches them many at a time. */
function inOrder(source: Pick<RunSource, 'contents'>, hashes: readonly string[]): () => Promise<Buffer> {
  let fetched: Buffer[] = [];
  let position = 0;
  return async () => {
    if (fetched.length === 0)
      fetched = await source.contents(hashes.slice(position, position + HASHES_PER_READ));
    const bytes = fetched.shift();
    if (!bytes) throw new Error(`evidence ${hashes[position]} was not found`);
    position++;
    return bytes;
  };
}

/** A group's output is that of its members. */
function outputOf(grading: StoredGrading | undefined, index: number): string | undefined {
  const outputs = grading?.outcomes.flatMap(({ check, output }) => (check === index && output) || []);
  return outputs?.join('\n\n') || undefined;
}
