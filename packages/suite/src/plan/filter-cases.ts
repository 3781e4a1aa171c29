import { type Case, caseKey, UsageError } from '@evalq/core';
import picomatch from 'picomatch';
import { suggest } from '../nearest.ts';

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
    for (const testCase of matchesOf(filter, cases)) kept.add(testCase);
  }
  return cases.filter((testCase) => kept.has(testCase));
}

function matchesOf(filter: string, cases: readonly Case[]): Case[] {
  // The id of a case with a dataset stands for all of its rows.
  for (const { matches, namesOf } of [filter, `${filter}.*`].map(selectorOf)) {
    const found = cases.filter((testCase) => namesOf(testCase).some((name) => matches(name)));
    if (found.length > 0) return found;
  }
  const known = new Set(cases.flatMap(selectorOf(filter).namesOf));
  throw new UsageError(`--filter ${filter} matches no case; ${suggest(filter, [...known])}`);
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
