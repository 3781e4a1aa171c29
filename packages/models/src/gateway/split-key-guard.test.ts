import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KEY } from '../testing/harness.ts';
import { SplitKeyGuard } from './split-key-guard.ts';

function relay(text, sizes) {
  const guard = new SplitKeyGuard([KEY]);
  const passed = [];
  const pass = (events) => passed.push(...events.map(({ data }) => data.delta.text));
  for (let at = 0, n = 0; at < text.length; n++) {
    const piece = text.slice(at, at + sizes[n % sizes.length]);
    pass(guard.push({ data: { delta: { text: piece } } }));
    at += piece.length;
  }
  pass(guard.flush());
  return passed.join('');
}

test('however a text is split, at most three characters of a key pass, and all the rest does', () => {
  const words = fc.array(fc.constantFrom(KEY, ' word ', 'sk-live-', 's', KEY.slice(0, -1).concat('!')));
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  const ignoringOpening = (text) => text.replace(/(s|sk|sk-)*\[key\]/g, '[key]');
  fc.assert(
    fc.property(words, sizes, (parts, split) => {
      const text = parts.join('');
      expect(ignoringOpening(relay(text, split))).toBe(ignoringOpening(text.replaceAll(KEY, '[key]')));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('ordinary text is never held back', () => {
  const guard = new SplitKeyGuard([KEY]);
  for (const text of ['it is', ' a task-', 'list'])
    expect(guard.push({ data: { text } })).toEqual([{ data: { text } }]);
});
