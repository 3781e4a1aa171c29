import { UsageError } from '@evalq/core';

export interface Place {
  file: string;
  line?: number;
}

export function formatPlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function errorAt(place: Place, message: string): UsageError {
  return new UsageError(`${formatPlace(place)}: ${message}`);
}
