import { emptyResult } from '@evalq/core';
import { expect, test } from 'vitest';
import { messages } from './messages.ts';

const lineOf = (marks) =>
  messages.open({ manifest: {} }).line({
    record: { ...emptyResult({ status: 'pass' }), ...marks },
    target: { kind: 'agent' },
    evidence: { messages: [{ role: 'user', text: 'Why?' }], final: 'Because the' },
  });

test('an answer that is not whole is no example to train on, even if it passed', () => {
  expect(lineOf({})).toContain('Because the');
  for (const marks of [{ cut_short: 'output_limit' }, { cut_short: 'filtered' }, { truncated: true }])
    expect(lineOf(marks)).toBeUndefined();
});
