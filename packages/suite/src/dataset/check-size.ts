import { formatCount, UsageError } from '@evalq/core';
import { formatBytes, LIMITS } from '../limits.ts';

const COUNTED = {
  rows: LIMITS.datasetRows,
  columns: LIMITS.datasetColumns,
  values: LIMITS.datasetValues,
};

/** Readers call this with what they have counted, before they build it in memory. */
export function checkCount(file: string, what: keyof typeof COUNTED, count: number): void {
  if (count > COUNTED[what]) {
    throw new UsageError(
      `${file} has more than the limit of ${formatCount(COUNTED[what])} ${what}; split it`,
    );
  }
}

export function checkUnpackedSize(file: string, bytes: number): void {
  if (bytes > LIMITS.datasetBytes) {
    throw new UsageError(
      `${file} unpacks to more than the limit of ${formatBytes(LIMITS.datasetBytes)}; split it`,
    );
  }
}
