import { emptyResult } from '@evalq/core';
import { expect, test } from 'vitest';
import { atif } from './atif.ts';
import { messages } from './messages.ts';

const png = { media_type: 'image/png', data: Buffer.from('pixels').toString('base64') };
const run = { manifest: {} };
const trial = {
  record: { ...emptyResult({ status: 'pass' }), run_id: 'r', key: '../s/lamp', target: 'agent', n: 1 },
  testCase: {},
  target: { name: 'agent', kind: 'agent' },
  figures: {},
  evidence: { messages: [{ role: 'user', text: 'What is this?', images: [png] }], final: 'A lamp.' },
};

test("an image becomes a file of ATIF and a data URL of a chat, and an agent's printed answer closes both", () => {
  const files = atif.files(trial, run);
  const [image, name] = files.keys();
  expect([image, name]).toEqual([expect.stringMatching(atif.entries), expect.stringMatching(atif.entries)]);
  expect(String(files.get(image))).toBe('pixels');
  expect(JSON.parse(files.get(name)).steps).toMatchObject([
    { message: [{ text: 'What is this?' }, { source: { media_type: 'image/png', path: image } }] },
    { source: 'agent', message: 'A lamp.' },
  ]);

  expect(JSON.parse(messages.open(run).line(trial)).messages).toMatchObject([
    { content: [{ text: 'What is this?' }, { image_url: { url: `data:image/png;base64,${png.data}` } }] },
    { role: 'assistant', content: 'A lamp.' },
  ]);
});
