import { isCounted, type TrialRecord } from '@evalq/core';

/** Each trial's effective record: the first counted one, else the latest by generation, then by arrival. */
export class RecordSet {
  readonly #byTarget = new Map<string, Map<string, TrialRecord[]>>();
  #size = 0;

  /** The number of trials with a record. */
  get size(): number {
    return this.#size;
  }

  add(record: TrialRecord): void {
    const trials = this.#trialsOf(record);
    const current = trials[record.n - 1];
    if (!current) this.#size++;
    if (!current || supersedes(record, current)) trials[record.n - 1] = record;
  }

  get(key: string, target: string, n: number): TrialRecord | undefined {
    return this.#byTarget.get(target)?.get(key)?.[n - 1];
  }

  *values(): IterableIterator<TrialRecord> {
    for (const byKey of this.#byTarget.values()) {
      for (const trials of byKey.values()) for (const record of trials) if (record) yield record;
    }
  }

  #trialsOf({ key, target, n }: TrialRecord): TrialRecord[] {
    const byKey = this.#byTarget.get(target) ?? new Map<string, TrialRecord[]>();
    // An empty array would grow to 17 slots at once, and most cases of a large run have one trial.
    const trials = byKey.get(key) ?? new Array<TrialRecord>(n);
    this.#byTarget.set(target, byKey.set(key, trials));
    return trials;
  }
}

type Ranked = Pick<TrialRecord, 'status' | 'error_source' | 'generation'>;

export function supersedes(record: Ranked, current: Ranked): boolean {
  return !isCounted(current) && (isCounted(record) || record.generation >= current.generation);
}
