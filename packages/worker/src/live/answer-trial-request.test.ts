import { keyScrubber, leakCheck } from '@evalq/core';
import { TrialProgress } from '@evalq/trial';
import { expect, test } from 'vitest';
import { answerTrialRequest } from './answer-trial-request.ts';

const KEY = 'sk-0123456789abcdef';

function aJob(messages, { id = 'c', n = 1, redact = false } = {}) {
  const progress = new TrialProgress();
  progress.follow(messages);
  progress.enter('candidate');
  const run = {
    spec: { run_id: 'r', redact },
    scrub: keyScrubber([KEY]),
    checkForLeaks: leakCheck(['Zanzibar']),
  };
  return {
    identity: { key: `s/${id}`, target: 't', n },
    testCase: { id },
    slot: { lane: { run } },
    progress,
    ageMs: 1,
  };
}

const show = (jobs, query) =>
  answerTrialRequest({ action: 'show', run: 'r', ...query }, jobs, { worker: 'w', host: 'h' });

test('a key is blanked wherever a text is cut', () => {
  for (let start = 170; start < 200; start++) {
    const answer = show([aJob([{ role: 'user', text: `${'x'.repeat(start)}${KEY}` }])]);
    expect(JSON.stringify(answer)).not.toContain('sk-');
  }
});

test('an answer stays small, however long and many the transcripts are', () => {
  const images = [{ media_type: 'image/png', data: 'A'.repeat(4000) }];
  const messages = Array.from({ length: 300 }, (_, index) => ({
    role: 'user',
    text: `${'x'.repeat(5000)}${index}`,
    images,
  }));
  const answer = show(Array.from({ length: 20 }, () => aJob(messages)));
  expect(JSON.stringify(answer).length).toBeLessThan(1_200_000);
  expect(answer[0].truncated).toBe(true);
  expect(answer[0].messages.at(-1)).toEqual({
    role: 'user',
    text: expect.stringMatching(/299\n\[image\/png\]$/),
  });
});

test('only the trials that were asked for are given', () => {
  const jobs = [aJob([]), aJob([], { n: 2 }), aJob([], { id: 'cc' })];
  const counts = [{ case: 'c' }, { case: 's/c', n: 2 }, { case: 's' }, { target: 'u' }, { run: 'other' }];
  expect(counts.map((query) => show(jobs, query).length)).toEqual([2, 1, 0, 0, 0]);
});

test('a redacted run gives no text, and no trial whose name holds a sentinel', () => {
  const jobs = ['c', 'Zanzibar'].map((id) => aJob([{ role: 'user', text: 'private' }], { id, redact: true }));
  expect(show(jobs)).toEqual([expect.objectContaining({ key: 's/c', messages: [] })]);
  expect(JSON.stringify(show(jobs))).not.toContain('private');
});
