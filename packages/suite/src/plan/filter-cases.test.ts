import { expect, test } from 'vitest';
import { filterCases } from './filter-cases.ts';

const CASES = [
  { suite: 'core', id: 'fix-sum', tags: ['Coder'] },
  { suite: 'core', id: 'fix-sum.v2', tags: ['coder', 'slow'] },
  { suite: 'core', id: 'greet', tags: [] },
  { suite: 'quiz', id: 'capital.Peru', tags: ['chat'] },
  { suite: 'quiz', id: 'capital.Chad', tags: ['chat'] },
];

test.each([
  [[], CASES.map(({ id }) => id)],
  [['fix-sum'], ['fix-sum']],
  [['fix-*'], ['fix-sum', 'fix-sum.v2']],
  [['tag:CODER'], ['fix-sum', 'fix-sum.v2']],
  [
    ['greet, tag:slow,', 'gree?'],
    ['fix-sum.v2', 'greet'],
  ],
  [['{greet,fix-sum}'], ['fix-sum', 'greet']],
  [['quiz/*'], ['capital.Peru', 'capital.Chad']],
  [['capital'], ['capital.Peru', 'capital.Chad']],
])('%j keeps %j', (filters, ids) => {
  expect(filterCases(CASES, filters).map(({ id }) => id)).toEqual(ids);
});

test.each([
  [['greet', 'fix-summ'], '--filter fix-summ matches no case; did you mean "fix-sum"?'],
  [['tag:chta'], 'did you mean "tag:chat"?'],
  [['!greet'], 'matches no case'],
  [['['], 'matches no case'],
])('%j is refused, so that a typo cannot shrink a gate', (filters, message) => {
  expect(() => filterCases(CASES, filters)).toThrow(message);
});
