import { expect, it } from 'vitest';
import { excerptTranscript } from './excerpt-transcript.ts';

it('keeps a path readable beside a long content', () => {
  const call = { name: 'write_file', args: { content: 'x'.repeat(1e6), path: 'a.txt' } };
  const { transcript } = excerptTranscript({ final: '', transcript: [{ role: 'tool', call, result: '' }] });
  expect(transcript[0].call.args.path).toBe('a.txt');
  expect(transcript[0].call.args.content.length).toBeLessThan(16_000);
});

it('bounds any transcript, and keeps its short messages and its end', () => {
  const call = { name: 'n'.repeat(5000), args: { list: Array(2000).fill('item') } };
  const steps = Array(3000).fill({ role: 'tool', call, result: 'r'.repeat(50_000) });
  const { transcript } = excerptTranscript({
    final: 'done',
    transcript: [{ role: 'user', text: 'Go.' }, ...steps, { role: 'assistant', text: 'done' }],
  });
  expect(JSON.stringify(transcript).length).toBeLessThan(600_000);
  expect([transcript[0].text, transcript[250].text, transcript.at(-1).text]).toEqual([
    'Go.',
    '[2,502 messages left out]',
    'done',
  ]);
});
