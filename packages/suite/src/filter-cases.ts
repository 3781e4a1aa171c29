import { UsageError } from '@evalq/core';
import picomatch from 'picomatch';
import { type Case, caseKey } from './manifest.ts';
import { suggest } from './nearest.ts';

/** The cases that match any filter. One that matches nothing is a mistake, or a typo would shrink a gate unseen. */
export function filterCases(cases: readonly Case[], written: readonly string[]): Case[] {
  // A comma inside braces belongs to its glob.
  const filters = written
    .flatMap((list) => list.split(/,(?![^{]*\})/))
    .map((filter) => filter.trim())
    .filter(Boolean);
  if (filters.length === 0) return [...cases];
  const kept = new Set<Case>();
  for (const filter of filters) {
    const { matches, namesOf } = selectorOf(filter);
    const found = cases.filter((testCase) => namesOf(testCase).some((name) => matches(name)));
    if (found.length === 0) {
      throw new UsageError(
        `--filter ${filter} matches no case; ${suggest(filter, [...new Set(cases.flatMap(namesOf))])}`,
      );
    }
    for (const testCase of found) kept.add(testCase);
  }
  return cases.filter((testCase) => kept.has(testCase));
}

function selectorOf(filter: string): { matches(name: string): boolean; namesOf(testCase: Case): string[] } {
  if (/^tag:/i.test(filter)) {
    return {
      matches: (name) => name.toLowerCase() === filter.toLowerCase(),
      namesOf: ({ tags }) => tags.map((tag) => `tag:${tag}`),
    };
  }
  return {
    matches: picomatch(filter, { dot: true, nonegate: true }),
    namesOf: (testCase) => [filter.includes('/') ? caseKey(testCase) : testCase.id],
  };
}
