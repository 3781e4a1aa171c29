import { expect, it } from 'vitest';
import { boundCalls, boundTranscript, excerpt } from './bound-text.ts';

it('never splits a character', () => {
  expect(excerpt('😀'.repeat(10), 6)).toBe('😀\n[16 characters left out]\n😀');
});

it('keeps a path readable beside a long content', () => {
  const [{ args }] = boundCalls([{ name: 'write_file', args: { content: 'x'.repeat(1e6), path: 'a.txt' } }]);
  expect(args.path).toBe('a.txt');
  expect(args.content.length).toBeLessThan(2000);
});

it('bounds any transcript, and keeps its short messages and its end', () => {
  const call = { name: 'n'.repeat(5000), args: { list: Array(2000).fill('item') } };
  const steps = Array(3000).fill({ role: 'tool', call, result: 'r'.repeat(50_000) });
  const bounded = boundTranscript([
    { role: 'user', text: 'Go.' },
    ...steps,
    { role: 'assistant', text: 'done' },
  ]);
  expect(JSON.stringify(bounded).length).toBeLessThan(600_000);
  expect([bounded[0].text, bounded[250].text, bounded.at(-1).text]).toEqual([
    'Go.',
    '[2,502 messages left out]',
    'done',
  ]);
});
